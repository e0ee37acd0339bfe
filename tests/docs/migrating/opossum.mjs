import CircuitBreaker from 'opossum';
import { compareBreaker } from './breaker.mjs';

compareBreaker(({ task, isFailure, timeLimit, probeEvery, onOpen, onClose }) => {
  const breaker = new CircuitBreaker(task, {
    timeout: timeLimit,
    resetTimeout: probeEvery,
    errorFilter: (error) => !isFailure(error),
  });
  breaker.on('open', onOpen).on('close', onClose);
  return {
    call: () => breaker.fire(),
    isOpen: () => breaker.opened,
    isRefusal: (error) => error.code === 'EOPENBREAKER',
  };
});
