import { type INestApplication, Logger, type ModuleMetadata } from '@nestjs/common';
import { Test, type TestingModuleBuilder } from '@nestjs/testing';

const apps: INestApplication[] = [];

/** The warnings that Nest's logger received in the running test. */
export const warnings: string[] = [];

beforeEach(() => {
  warnings.length = 0;
  jest.spyOn(Logger.prototype, 'warn').mockImplementation((line) => void warnings.push(line));
});
afterEach(() => Promise.all(apps.splice(0).map((app) => app.close())));

/** Boots a real app that listens on loopback, and closes it after the test. */
export async function boot(metadata: ModuleMetadata, customise = (builder: TestingModuleBuilder) => builder) {
  const module = await customise(Test.createTestingModule(metadata)).compile();
  const app = module.createNestApplication({ logger: false });
  apps.push(app);
  await app.listen(0, '127.0.0.1');
  const url = await app.getUrl();
  async function get(path = '/') {
    const response = await fetch(url + path, { headers: { connection: 'close' } });
    return { status: response.status, body: await response.text() };
  }
  return { app, url, get };
}
