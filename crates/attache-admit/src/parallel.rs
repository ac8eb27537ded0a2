//! Works on a list with a few threads, and yields the results in order.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError, mpsc};
use std::thread;

/// Each image already uses the shared pool. More than a few at once would only add memory.
const MAX_WORKERS: usize = 4;
/// How far work may run ahead of a slow item, which bounds the results held in memory.
const MAX_AHEAD: usize = 16;

/// Runs `work` on each item and its index, and hands the results to `take` in order until it breaks.
pub fn map_in_order<T: Send, R: Send, B>(
    items: Vec<T>,
    work: impl Fn(usize, T) -> R + Sync,
    mut take: impl FnMut(R) -> ControlFlow<B>,
) -> ControlFlow<B> {
    let count = items.len();
    let mut items = items.into_iter().enumerate();
    if count < 2 {
        return items.try_for_each(|(index, item)| take(work(index, item)));
    }
    // A worker queues a slot for its result as it claims an item, so slots arrive in item order.
    let (slots, queued_slots) = mpsc::sync_channel(MAX_AHEAD);
    let queue = Mutex::new(items);
    let workers =
        thread::available_parallelism().map_or(1, usize::from).min(MAX_WORKERS).min(count);
    thread::scope(|scope| {
        for slots in vec![slots; workers] {
            let queue = &queue;
            let work = &work;
            let claim = move || {
                let mut queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
                let (result, slot) = mpsc::channel();
                queue.next().filter(|_| slots.send(slot).is_ok()).map(|item| (item, result))
            };
            scope.spawn(move || {
                while let Some(((index, item), result)) = claim() {
                    // The receiver is gone only if the caller has stopped early.
                    let _ = result.send(work(index, item));
                }
            });
        }
        queued_slots.into_iter().flatten().try_for_each(take)
    })
}
