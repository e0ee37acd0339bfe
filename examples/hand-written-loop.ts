// A service with its own retry loop, into which the strategy is injected.
import { type BackoffStrategy, ExponentialBackoffStrategy, isRetryable, retryAfterOf } from 'backoff-runner';

interface Warehouse {
  getStock(sku: string): Promise<number>;
}

class StockService {
  readonly #warehouse: Warehouse;
  readonly #strategy: BackoffStrategy;

  constructor(warehouse: Warehouse, strategy: BackoffStrategy) {
    this.#warehouse = warehouse;
    this.#strategy = strategy;
  }

  async getStock(sku: string): Promise<number> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#warehouse.getStock(sku);
      } catch (error) {
        if (!isRetryable(error)) throw error;
        await this.#strategy.backOff(attempt, error, { minDelay: retryAfterOf(error) });
      }
    }
  }
}

let calls = 0;
const busyWarehouse: Warehouse = {
  getStock: async () => (++calls < 3 ? Promise.reject(new Error('Busy')) : 42),
};

const service = new StockService(busyWarehouse, new ExponentialBackoffStrategy(100, 5));
const stock = await service.getStock('A-1');
console.log(`${stock} in stock, after ${calls} calls`);
