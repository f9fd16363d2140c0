// `data.js` is written by the export, from the Python package: see `building.py`.
export const FILES: Record<string, URL>;
export const DATA: any;
