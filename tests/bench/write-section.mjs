// Lets a command write its own figures into the docs.
import { execFileSync } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

const PRETTIER = fileURLToPath(import.meta.resolve('prettier/bin/prettier.cjs'));
const PAGES = ['../../docs/performance.md', '../../README.md'].map((page) =>
  fileURLToPath(new URL(page, import.meta.url)),
);

/** A Markdown table. `header` and each of the `rows` are arrays of cells. */
export function formatTable(header, rows) {
  const formatRow = (cells) => `| ${cells.map((cell) => String(cell).replaceAll('|', '\\|')).join(' | ')} |`;
  return [header, header.map(() => '---'), ...rows].map(formatRow).join('\n');
}

/** Prints `markdown`, and writes it between `<!-- name -->` and `<!-- /name -->` on each page that has those markers. */
export function writeSection(name, markdown) {
  console.log(`${markdown}\n`);
  const [opening, closing] = [`<!-- ${name} -->`, `<!-- /${name} -->`];
  const marked = PAGES.filter((page) => readFileSync(page, 'utf8').includes(opening));
  if (marked.length === 0) throw new Error(`No page has the marker ${opening}`);

  for (const page of marked) {
    const text = readFileSync(page, 'utf8');
    const start = text.indexOf(opening) + opening.length;
    const end = text.indexOf(closing, start);
    if (end < 0) throw new Error(`${page} has ${opening} but no ${closing} after it`);
    writeFileSync(page, `${text.slice(0, start)}\n\n${markdown.trim()}\n\n${text.slice(end)}`);
  }
  execFileSync(process.execPath, [PRETTIER, '--write', ...marked]);
}
