import process from 'node:process';
import { check } from './check.mjs';

console.log(JSON.stringify(await check(...process.argv.slice(2))));
