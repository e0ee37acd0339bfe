import { writeFileSync } from 'node:fs';
import * as Plot from '@observablehq/plot';
import { parseHTML } from 'linkedom';

export const BLUE = '#0b6bcb';

/** Writes docs/charts/`name`.svg. It has a background of its own, so that it reads on a dark page too. */
export function writeChart(name, options) {
  const { document } = parseHTML('<html></html>');
  const svg = Plot.plot({ document, width: 820, ...options });
  svg.setAttribute('style', 'background: white; color: #222; font-size: 13px');
  svg.setAttribute('xmlns', 'http://www.w3.org/2000/svg');
  const text = svg.outerHTML.replace(/(\d\.\d\d)\d+/g, '$1');
  writeFileSync(new URL(`../../../../docs/charts/${name}.svg`, import.meta.url), `${text}\n`);
}
