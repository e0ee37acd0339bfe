// Bundled, minified and run in a page. Minifying renames the classes of openai's errors, which have no other name.
import axios from 'axios';
import ky from 'ky';
import OpenAI from 'openai';
import { read } from './read.mjs';

const CLIENTS = {
  fetch: async (url, { signal }) => (await fetch(url, { signal })).text(),
  axios: (url, { signal, timeout }) => axios(url, { signal, timeout }),
  'axios with fetch': (url, { signal, timeout }) => axios(url, { signal, timeout, adapter: 'fetch' }),
  ky: (url, { signal, timeout }) => ky(url, { signal, timeout, retry: 0 }).text(),
  openai(baseURL, { signal, timeout }) {
    const options = { baseURL, apiKey: 'dummy', maxRetries: 0, timeout, dangerouslyAllowBrowser: true };
    return new OpenAI(options).models.list({ signal });
  },
};

export const call = (client, options) => read(CLIENTS[client], options);
