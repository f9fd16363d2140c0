// `data.js` is written by the export, from the Python package: see `building.py`.
export const URLS: Record<string, () => URL>;
export const DATA: any;
