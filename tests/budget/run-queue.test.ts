import { AdmissionQueue } from '../../src/budget/queue/admission-queue.js';
import type { QueuedRun } from '../../src/budget/queue/queued-run.js';
import { type Priority, RunQueue } from '../../src/budget/queue/run-queue.js';

const DEFAULT_PRIORITY: Priority = { isNested: false, probeCost: 'low', hasDeadline: true };

/** A run that is stale from `staleAt` on. */
const createRun = (name: string, staleAt = Infinity) => ({ name, isStale: (now: number) => now >= staleAt });

describe('RunQueue', () => {
  function setUpQueue() {
    const queue = new RunQueue<ReturnType<typeof createRun>>();
    const addRun = (name: string, staleAt?: number, priority?: Partial<Priority>) =>
      queue.add(createRun(name, staleAt), { ...DEFAULT_PRIORITY, ...priority }, false);
    return { queue, addRun };
  }

  test('is LIFO from a missed deadline until the oldest run is not stale', () => {
    const { queue, addRun } = setUpQueue();
    const oldest = addRun('a', 10);
    addRun('b', 20);
    addRun('c');
    expect(queue.peek(10).name).toBe('a');
    queue.recordMissedDeadline();
    for (const now of [10, 11]) expect(queue.peek(now).name).toBe('c');
    queue.remove(oldest);
    for (const now of [19, 20]) expect(queue.peek(now).name).toBe('b');
  });

  test.each(['before', 'after'])('ignores a deadline that was missed %s it became empty', (order) => {
    const { queue, addRun } = setUpQueue();
    const node = addRun('a', 0);
    if (order === 'before') queue.recordMissedDeadline();
    queue.remove(node);
    if (order === 'after') queue.recordMissedDeadline();
    addRun('b', 0);
    addRun('c', 0);
    expect(queue.peek(0).name).toBe('b');
  });

  test('keeps a level with no deadlines FIFO, and remains LIFO for the others', () => {
    const { queue, addRun } = setUpQueue();
    const nodes = [...'ab'].map((name) => addRun(name, Infinity, { hasDeadline: false }));
    addRun('c', 0);
    addRun('d', 0);
    queue.recordMissedDeadline();
    expect(queue.peek(0).name).toBe('a');
    for (const node of nodes) queue.remove(node);
    expect(queue.peek(0).name).toBe('d');
  });

  test.each([
    [Infinity, 'bab'],
    [0, 'bbb'],
  ])('with the oldest run stale at %d, selects the probes %s', (staleAt, expected) => {
    const { queue, addRun } = setUpQueue();
    addRun('a', staleAt);
    addRun('b');
    const names = [...expected].map(() => {
      const { name } = queue.peekProbe(0);
      queue.recordAdmission(false);
      queue.recordAdmission(true);
      return name;
    });
    expect(names.join('')).toBe(expected);
  });

  test('is shrinking while admissions outnumber the arrivals since its peak', () => {
    const { queue, addRun } = setUpQueue();
    const [first, second, third] = [...'abc'].map((name) => addRun(name));
    queue.remove(first!);
    queue.remove(first!);
    expect(queue).toMatchObject({ length: 2, isShrinking: false });
    queue.recordAdmission(false);
    queue.recordAdmission(false);
    const fourth = addRun('d');
    expect(queue.isShrinking).toBe(true);
    const fifth = addRun('e');
    expect(queue.isShrinking).toBe(false);
    for (const node of [second!, third!, fourth, fifth]) {
      queue.recordAdmission(false);
      queue.remove(node);
    }
    addRun('f');
    expect(queue.isShrinking).toBe(false);
  });
});

describe('AdmissionQueue', () => {
  function setUpQueue() {
    const queue = new AdmissionQueue();
    function addRun(name: string, { isNested = false, atFront = false, staleAt = Infinity } = {}) {
      const priority = { ...DEFAULT_PRIORITY, isNested };
      const run = { ...createRun(name, staleAt), priority } as unknown as QueuedRun;
      queue.add(run, priority, atFront);
      return run;
    }
    return { queue, addRun };
  }

  test.each([
    [false, false, 'head'],
    [false, true, 'other'],
    [true, false, 'head'],
    [true, true, 'head'],
  ])(
    'with a head of line (nested: %s) and a retry (nested: %s), selects the %s',
    (isHeadNested, isNested, name) => {
      const { queue, addRun } = setUpQueue();
      const head = addRun('head', { isNested: isHeadNested });
      queue.setHeadOfLine(head);
      const other = addRun('other', { isNested, atFront: true });
      queue.remove(addRun('cancelled'));
      expect(queue.peek(false, 0)).toMatchObject({ name });
      queue.remove(head);
      expect(queue.peek(false, 0)).toBe(other);
    },
  );

  test('indexes a run under its latest exemption only, until it is removed', () => {
    const { queue, addRun } = setUpQueue();
    const [first, second] = [addRun('a'), addRun('b')];
    queue.setExemption(first, 'guessed');
    queue.setExemption(second, 'guessed');
    expect(queue.peekExempt('guessed', 0)).toBe(first);
    queue.setExemption(first, 'overdue');
    expect(queue.peekExempt('guessed', 0)).toBe(second);
    expect(queue.peekExempt('overdue', 0)).toBe(first);
    queue.remove(second);
    expect([...queue.exemptions]).toEqual(['overdue']);
    queue.remove(first);
    expect(queue).toHaveLength(0);
    expect([...queue.exemptions]).toEqual([]);
  });

  test('orders exempt runs LIFO too after a missed deadline', () => {
    const { queue, addRun } = setUpQueue();
    const runs = [...'ab'].map((name) => addRun(name, { staleAt: 0 }));
    for (const run of runs) queue.setExemption(run, 'overdue');
    queue.recordMissedDeadline();
    expect(queue.peek(false, 0)).toBe(runs[1]);
    expect(queue.peekExempt('overdue', 0)).toBe(runs[1]);
  });
});
