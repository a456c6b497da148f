// The library behind `pericia studio` and the HTML report, imported as "pericia/studio".
export { PericiaError } from "../base/error.ts";
export { renderHtml, renderResultsHtml } from "./html-report.ts";
export { type Studio, type StudioOptions, startStudio } from "./server.ts";
