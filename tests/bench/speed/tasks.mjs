export const succeed = async () => 1;

export function createTaskFailingTwice(fields) {
  let calls = 0;
  return async () => {
    if (++calls < 3) throw Object.assign(new Error('Unavailable'), fields);
  };
}
