//! A work queue with one set of scratch buffers for each thread.

use std::sync::Mutex;

use rayon::prelude::*;

use crate::Result;

/// A state for each thread, made on first use and kept from one job to the next. Rayon's own
/// `for_each_init` makes one for every split, which is too often for buffers of a megabyte.
pub struct Crew<State>(Vec<Option<State>>);

impl<State> Default for Crew<State> {
    fn default() -> Self {
        Self((0..rayon::current_num_threads()).map(|_| None).collect())
    }
}

impl<State: Send> Crew<State> {
    pub fn share<Item>(
        &mut self,
        items: impl Iterator<Item = Item> + Send,
        state: impl Fn() -> State + Sync,
        work: impl Fn(&mut State, Item) -> Result<()> + Sync,
    ) -> Result<()> {
        let queue = Mutex::new(items);
        let next = || queue.lock().ok()?.next();
        // Unlike a broadcast, this does not wait for a thread that wakes after the work is done.
        self.0.par_iter_mut().with_max_len(1).try_for_each(|own| {
            while let Some(item) = next() {
                work(own.get_or_insert_with(&state), item)?;
            }
            Ok(())
        })
    }

    pub fn into_states(self) -> impl Iterator<Item = State> {
        self.0.into_iter().flatten()
    }
}

/// Runs `work` on every item, and returns the threads' states.
pub fn share<Item, State: Send>(
    items: impl Iterator<Item = Item> + Send,
    state: impl Fn() -> State + Sync,
    work: impl Fn(&mut State, Item) -> Result<()> + Sync,
) -> Result<Vec<State>> {
    let mut crew = Crew::default();
    crew.share(items, state, work)?;
    Ok(crew.into_states().collect())
}
