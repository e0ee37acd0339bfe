import { Checkpoint } from '../../src/stream/checkpoint.js';

function lastAfter<T>(item: T, change: (item: T) => unknown = () => {}) {
  const bookmark = new Checkpoint<T>();
  bookmark.save(item);
  change(item);
  return bookmark.last!;
}

class Row {
  #secret = 7;
  constructor(public id: number) {}
  get secret() {
    return this.#secret;
  }
}

test.each([
  ['a number', NaN],
  ['null', null],
  ['a row', { id: 1, at: new Date(5), tags: ['a'], owner: { id: 2, team: null } }],
  ['an instance with private fields', new Row(1)],
])('%s that is unchanged is the item itself', (_name, item) => {
  expect(lastAfter(item)).toBe(item);
});

const page = () => ({ cursor: 'a', at: new Date(5), rows: [{ id: 1, at: new Date(6) }], note: undefined });
type Page = Partial<ReturnType<typeof page>>;

test.each<[string, (item: Page) => unknown]>([
  ['a field is changed', (item) => (item.cursor = 'b')],
  ['a field is deleted', (item) => delete item.cursor],
  ['a field is added', (item) => Object.assign(item, { id: 9 })],
  ['an object is taken away', (item) => (item.rows = undefined)],
  ['an empty field is filled', (item) => Object.assign(item, { note: {} })],
])('it is as delivered after %s', (_name, change) => {
  expect(lastAfter<Page>(page(), change)).toStrictEqual(page());
});

test.each<[string, object]>([
  ['an instance', new Row(1)],
  ['an array', [1]],
  ['a Map', new Map()],
  ['a row with a hidden field', Object.defineProperty({}, 'key', { value: 1 })],
  ['a Proxy that throws', new Proxy({}, { ownKeys: () => JSON.parse('') })],
])('%s is passed as it is, even if it has changed', (_name, item) => {
  expect(lastAfter(item, () => Object.assign(item, { seen: true })) === item).toBe(true);
});

test('a copy keeps symbol keys, and a prototype of null', () => {
  const key = Symbol();
  const last = lastAfter(Object.assign(Object.create(null), { id: 1, [key]: 2 }), (row) => row.id++);
  expect({ ...last }).toEqual({ id: 1, [key]: 2 });
  expect(Object.getPrototypeOf(last)).toBeNull();
});

test('no getter is called, whether the row came with it or the loop added it', () => {
  const get = jest.fn();
  const addGetter = (row: object) => Object.defineProperty(row, 'lazy', { enumerable: true, get });
  const row = addGetter({});
  expect(lastAfter(row) === row).toBe(true);
  expect(lastAfter({ id: 1 }, addGetter)).toEqual({ id: 1 });
  expect(get).not.toHaveBeenCalled();
});

test('a part that is unchanged stays itself, with its private fields', () => {
  const item = { seen: false, cursor: new Row(1) };
  expect(lastAfter(item, () => (item.seen = true)).cursor.secret).toBe(7);
});

test('what open does to a copy does not reach the next open', () => {
  const bookmark = new Checkpoint<{ id: number }>();
  const row = { id: 1 };
  bookmark.save(row);
  row.id++;
  bookmark.last!.id = 50;
  expect(bookmark.last).toEqual({ id: 1 });
});

test('what lies inside a row is shared, not copied', () => {
  const item = {
    bytes: Buffer.alloc(1),
    rows: [{ owner: { id: 2 } }],
  };
  const last = lastAfter(item, () => {
    item.bytes[0] = 1;
    item.rows[0]!.owner.id++;
  });
  expect(last.bytes).toBe(item.bytes);
  expect(last.rows[0]!.owner).toBe(item.rows[0]!.owner);
});

test('an item that contains itself is no trouble', () => {
  const item: { id: number; self?: unknown } = { id: 1 };
  item.self = item;
  expect(lastAfter(item)).toBe(item);
});
