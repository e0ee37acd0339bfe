const { gzipSync } = require('node:zlib');
const { buildSync } = require('esbuild');

/** The bytes of these exports, bundled, minified and gzipped, resolved from a directory in which `from` resolves. */
exports.bundleSize = (names, from, resolveDir) => {
  const stdin = { contents: `export { ${names} } from '${from}';`, resolveDir };
  const { outputFiles } = buildSync({ stdin, bundle: true, minify: true, format: 'esm', write: false });
  return gzipSync(outputFiles[0].contents).length;
};
