import { Closer } from '../../src/cancellation/closer.js';

test('a removed listener is retained by neither a closer nor its parent', () => {
  const parent = new Closer();
  const child = new Closer(parent);
  const onClose = jest.fn();
  child.removeListener(child.addListener({ onClose }));
  child.close();
  parent.close();
  expect(onClose).not.toHaveBeenCalled();
});
