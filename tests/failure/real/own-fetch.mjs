import { setDefaultCACertificates } from 'node:tls';
import { serve } from './serve.mjs';

serve({
  async fetch(url, { ca }) {
    setDefaultCACertificates([ca]);
    await (await fetch(url)).text();
  },
});
