// Each client calls a real server of its framework, which throws the error that the test names.
import 'reflect-metadata';
import { once } from 'node:events';
import { Controller, Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { ClientProxyFactory, MessagePattern, RpcException } from '@nestjs/microservices';
import { createTRPCClient, httpBatchLink, httpLink } from '@trpc/client';
import { initTRPC, TRPCError } from '@trpc/server';
import { createHTTPServer } from '@trpc/server/adapters/standalone';
import { firstValueFrom } from 'rxjs';
import { resolveFromExtras } from './resolve-from-extras.mjs';
import { serve } from './serve.mjs';

// @nestjs/core loads it on demand, and is installed outside the extras.
resolveFromExtras('@nestjs/microservices');

const { router, procedure } = initTRPC.create();

async function startTrpcServer(url, code) {
  const procedures = {
    succeed: procedure.query(() => 'ok'),
    fail: procedure.query(() => Promise.reject(new TRPCError({ code, message: 'Failed' }))),
  };
  const server = createHTTPServer({ router: router(procedures) });
  await once(server.listen(Number(new URL(url).port), '127.0.0.1'), 'listening');
  return server;
}

async function startMicroservice(options, payload) {
  class Handler {
    fail() {
      throw new RpcException(payload);
    }
  }
  MessagePattern('fail')(
    Handler.prototype,
    'fail',
    Object.getOwnPropertyDescriptor(Handler.prototype, 'fail'),
  );
  Controller()(Handler);
  class HandlerModule {}
  Module({ controllers: [Handler] })(HandlerModule);
  const microservice = await NestFactory.createMicroservice(HandlerModule, {
    options,
    logger: ['fatal', 'error'],
  });
  await microservice.listen();
  return microservice;
}

const createTrpcClient = (url, createLink) => createTRPCClient({ links: [createLink({ url })] });

const CLIENTS = {
  'trpc client': (url) => createTrpcClient(url, httpLink).fail.query(),
  async trpc(url, { code }) {
    await using server = await startTrpcServer(url, code);
    await CLIENTS['trpc client'](url).finally(() => server.closeAllConnections());
  },
  async 'trpc batch'(url, { code }) {
    await using server = await startTrpcServer(url, code);
    const client = createTrpcClient(url, httpBatchLink);
    await Promise.all([client.succeed.query(), client.fail.query()]).finally(() =>
      server.closeAllConnections(),
    );
  },
  async nest(url, { payload }) {
    const options = { host: '127.0.0.1', port: Number(new URL(url).port) };
    const microservice = await startMicroservice(options, payload);
    const client = ClientProxyFactory.create({ options });
    try {
      await firstValueFrom(client.send('fail', {}));
    } finally {
      client.close();
      await microservice.close();
    }
  },
};

serve(CLIENTS);
