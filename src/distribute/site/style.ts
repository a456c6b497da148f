export const STYLE = `:root {
  color-scheme: light dark;
  --page: #fbfaf7; --card: #fff; --text: #1f2328; --muted: #59636e; --line: #dcd9d1; --code: #f2f0ea;
  --link: #0b5cad; --good: #17692f; --bad: #b3202c; --warn: #855a00;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #14161a; --card: #1c1f24; --text: #e6e8eb; --muted: #9ba4b0; --line: #343a43; --code: #262a31;
    --link: #7ab7ff; --good: #63d083; --bad: #ff8f8a; --warn: #e3b341;
  }
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
body {
  max-width: 76rem; margin: 0 auto; padding: 0 clamp(1rem, 4vw, 2.5rem);
  background: var(--page); color: var(--text); font: 1rem/1.55 system-ui, sans-serif; overflow-wrap: anywhere;
}
header { padding: 2rem 0 1rem; }
header p { max-width: 52rem; margin: 0.4rem 0; }
header .command { max-width: 40rem; margin-top: 1rem; }
footer { margin-top: 3rem; padding: 1.5rem 0; border-top: 1px solid var(--line); color: var(--muted); font-size: 0.85rem; }
h1 { margin: 0.5rem 0; font-size: clamp(1.6rem, 5vw, 2.2rem); line-height: 1.2; }
a[href] { color: var(--link); }
code, pre { font: 0.85rem/1.5 ui-monospace, Menlo, Consolas, monospace; }
pre { padding: 0.8rem; border-radius: 6px; background: var(--code); white-space: pre-wrap; }
.lead { font-size: 1.05rem; }
.muted, .low, .info, dt { color: var(--muted); }
.helps { color: var(--good); }
.hurts, .high, .error { color: var(--bad); }
.inconclusive, .medium, .warning, .incomplete { color: var(--warn); }
.tag { padding: 0.1rem 0.6rem; border: 1px solid; border-radius: 1rem; font-size: 0.85rem; font-weight: 600; }
.unmeasured { color: var(--muted); font-weight: 400; }
.command { display: flex; gap: 0.5rem; align-items: center; margin: 0.5rem 0; padding: 0.5rem 0.7rem; border-radius: 6px; background: var(--code); }
.command code { flex: 1; }
button { flex: none; padding: 0.3rem 0.6rem; border: 1px solid var(--line); border-radius: 5px; background: var(--card); color: inherit; font: inherit; font-size: 0.8rem; cursor: pointer; }

#search { width: 100%; padding: 0.7rem 1rem; border: 1px solid var(--muted); border-radius: 8px; background: var(--card); color: inherit; font: inherit; }
#status { min-height: 1.5em; margin: 0.4rem 0; font-size: 0.85rem; }
#skills { display: grid; grid-template-columns: repeat(auto-fill, minmax(min(20rem, 100%), 1fr)); gap: 1rem; margin: 0; padding: 0; }
#skills li, aside { border: 1px solid var(--line); border-radius: 8px; background: var(--card); }
#skills li { position: relative; display: flex; flex-direction: column; padding: 1rem; }
#skills li:hover { border-color: var(--link); }
#skills h2 { margin: 0; font-size: 1.05rem; }
#skills h2 a { text-decoration: none; }
#skills h2 a::after { content: ""; position: absolute; inset: 0; }
#skills p a { position: relative; }
#skills .about { margin: 0.1rem 0 0; font-size: 0.85rem; }
nav { display: flex; flex-wrap: wrap; gap: 0.3rem 1rem; margin: 0.6rem 0; font-size: 0.9rem; }
#skills p { margin: 0.4rem 0 0.8rem; font-size: 0.9rem; }
#skills .tags { display: flex; flex-wrap: wrap; gap: 0.5rem; align-items: center; margin: 0.3rem 0 0; font-size: 0.85rem; }
#skills .description { flex: 1; }

.skill { display: grid; grid-template-columns: minmax(0, 1fr); gap: 1rem 2.5rem; align-items: start; }
@media (min-width: 60rem) {
  .skill { grid-template-columns: minmax(0, 1fr) 25rem; }
  .skill aside { order: 1; }
}
aside { font-size: 0.9rem; }
aside section { padding: 0.9rem 1rem; }
aside section + section { border-top: 1px solid var(--line); }
aside p, dl, .findings { margin: 0.5rem 0 0; }
aside h2, article > h2 { margin: 0; color: var(--muted); font-size: 0.8rem; letter-spacing: 0.06em; text-transform: uppercase; }
article > h2 { margin: 1rem 0 0.5rem; padding-bottom: 0.4rem; border-bottom: 1px solid var(--line); }
dl { display: grid; grid-template-columns: max-content 1fr; gap: 0.2rem 1rem; }
dd { margin: 0; }
.findings { padding: 0; list-style: none; }
.findings li + li { margin-top: 0.5rem; }
.prose { margin-bottom: 2.5rem; }
.prose h3 { font-size: 1.45rem; }
.prose h4 { font-size: 1.2rem; }
.prose :is(h5, h6) { font-size: 1rem; }
.prose :is(h3, h4, h5, h6) { margin: 1.4rem 0 0.5rem; line-height: 1.3; }
.prose :not(pre) > code { padding: 0.1em 0.3em; border-radius: 4px; background: var(--code); }
.prose :is(ul, ol) { padding-left: 1.5rem; }
.prose table { display: block; overflow-x: auto; border-collapse: collapse; font-size: 0.9rem; overflow-wrap: normal; }
.prose :is(th, td) { padding: 0.35rem 0.7rem; border: 1px solid var(--line); text-align: left; }
.prose blockquote { margin-left: 0; padding-left: 1rem; border-left: 3px solid var(--line); }
details { border-bottom: 1px solid var(--line); }
summary { padding: 0.5rem 0; font-size: 0.85rem; cursor: pointer; }
`;
