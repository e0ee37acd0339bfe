import { LinkedList } from '../../src/util/linked-list.js';

function createList(items: string) {
  const list = new LinkedList<string>();
  const nodes = Object.fromEntries([...items].map((item) => [item, list.push(item)]));
  return { list, nodes };
}

/** Walks the list from both ends. */
function expectOrder(list: LinkedList<string>, items: string) {
  let fromFront = '';
  let fromBack = '';
  for (let node = list.first; node; node = node.next) fromFront += node.item;
  for (let node = list.last; node; node = node.previous) fromBack = node.item + fromBack;
  expect({ fromFront, fromBack }).toEqual({ fromFront: items, fromBack: items });
  expect(list.length).toBe(items.length);
}

test.each([
  ['abc', 'a', 'bc'],
  ['abc', 'b', 'ac'],
  ['abc', 'c', 'ab'],
  ['a', 'a', ''],
  ['abc', 'bb', 'ac'],
])('a list of %j that %j leave becomes %j', (items, leavers, rest) => {
  const { list, nodes } = createList(items);
  for (const item of leavers) list.remove(nodes[item]!);
  expectOrder(list, rest);
});

test.each(['', 'ab'])('an item may join %j at the front, and leave again', (items) => {
  const { list } = createList(items);
  const node = list.unshift('z');
  expectOrder(list, `z${items}`);
  list.remove(node);
  expectOrder(list, items);
});

test('a node that has been left refers to no other', () => {
  const { list, nodes } = createList('abc');
  list.remove(nodes.b!);
  expect(nodes.b).toEqual({ item: 'b', isLinked: false });
});
