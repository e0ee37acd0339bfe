/**
 * Why a queued run may bypass the adaptive limit.
 * - `overdue`: its first attempt may not be delayed any longer, or it can't be queued at all.
 * - `unconfirmed`: the limit is too uncertain to justify a missed deadline or a rejection.
 * - `guessed`: either of those holds for a first attempt, if its signal is a deadline, which is not known.
 */
export type Exemption = 'overdue' | 'unconfirmed' | 'guessed';
