/** An arithmetic mean of the first `maxCount` values, and an exponential moving average from then on. */
export class MovingAverage {
  /** @param value The initial estimate, which has the weight of `count` values. */
  constructor(
    private readonly maxCount: number,
    public value: number,
    public count: number = 0,
  ) {}

  add(value: number, weight: number = 1): void {
    if (!weight) return;
    this.count = Math.min(this.count + weight, this.maxCount);
    this.value += (value - this.value) * Math.min(1, weight / this.count);
  }
}
