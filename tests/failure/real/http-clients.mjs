import { request } from 'node:http';
import { connect } from 'node:http2';
import { Agent as HttpsAgent } from 'node:https';
import { Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { HttpService } from '@nestjs/axios';
import { Octokit } from '@octokit/core';
import axios from 'axios';
import { Gaxios } from 'gaxios';
import got from 'got';
import ky from 'ky';
import { firstValueFrom } from 'rxjs';
import { Agent, ProxyAgent, request as undiciRequest } from 'undici';
import { serve } from './serve.mjs';

const timed = ({ timeout, signal }) => (timeout ? AbortSignal.timeout(timeout) : signal);
const forAxios = (url, { body, ...options }) => ({ url, data: body, proxy: false, ...options });

async function overHttp2(url, { ca }) {
  const session = connect(url, { ca });
  try {
    await new Promise((resolve, reject) => {
      session.on('error', reject);
      session.request().on('error', reject).on('response', resolve);
    });
  } finally {
    session.destroy();
  }
}

const CLIENTS = {
  fetch: async (url, options) => (await fetch(url, { ...options, signal: timed(options) })).text(),
  'node:http': (url, options) =>
    new Promise((resolve, reject) =>
      request(url, { signal: timed(options) }, resolve)
        .on('error', reject)
        .end(),
    ).then(text),
  undici: async (url, options) =>
    (await undiciRequest(url, { ...options, signal: timed(options) })).body.text(),
  axios: (url, options) => axios(forAxios(url, options)),
  'axios with fetch': (url, options) => axios({ ...forAxios(url, options), adapter: 'fetch' }),
  HttpService: (url, options) => firstValueFrom(new HttpService().request(forAxios(url, options))),
  ky: (url, options) => ky(url, { ...options, retry: 0 }).text(),
  got: (url, { timeout, ...options }) =>
    got(url, { ...options, timeout: { request: timeout }, retry: { limit: 0 } }),

  gaxios: (url, { method, body, timeout }) =>
    new Gaxios().request({ url, method, body, timeout, retry: false }),
  octokit: (url, { method, body, ...options }) =>
    new Octokit().request({ url, method, data: body, request: { signal: timed(options) } }),

  'got with JSON': (url) => got(url, { responseType: 'json', retry: { limit: 0 } }),

  'fetch by proxy': (url, { proxy }) => fetch(url, { dispatcher: new ProxyAgent(proxy) }),
  'undici by proxy': (url, { proxy }) => undiciRequest(url, { dispatcher: new ProxyAgent(proxy) }),
  'axios by proxy'(url, options) {
    const { hostname: host, port } = new URL(options.proxy);
    return axios(url, { proxy: { protocol: 'http', host, port }, httpsAgent: new HttpsAgent() });
  },
  'fetch, two addresses'(url) {
    const addresses = [
      { address: '::1', family: 6 },
      { address: '127.0.0.1', family: 4 },
    ];
    const lookup = (_host, _options, answer) => answer(null, addresses);
    return fetch(url, { dispatcher: new Agent({ autoSelectFamily: true, connect: { lookup } }) });
  },

  'node:http2': overHttp2,
  'fetch over HTTP/2': (url, { ca }) =>
    fetch(url, { dispatcher: new Agent({ allowH2: true, connect: { ca } }) }),
  'axios over HTTP/2': (url, { ca }) => axios(url, { proxy: false, httpVersion: 2, http2Options: { ca } }),
  'got over HTTP/2': (url, { ca }) =>
    got(url, { http2: true, https: { certificateAuthority: ca }, retry: { limit: 0 } }),
};

function form() {
  const fields = new FormData();
  fields.set('file', 'payload');
  return fields;
}

serve(CLIENTS, {
  text: () => 'payload',
  bytes: () => Buffer.from('payload'),
  FormData: form,
  'Node stream': () => Readable.from([Buffer.from('payload')]),
  'web stream': () => new Blob(['payload']).stream(),
  // In Node, axios builds this with the form-data package.
  'form-data': () => axios.toFormData({ file: 'payload' }),
  generator: async function* () {
    yield Buffer.from('payload');
  },
});
