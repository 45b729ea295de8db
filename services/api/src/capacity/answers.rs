//! Bounds the memory of the answers that clients have yet to read.
//!
//! An answer that many share is counted once. If a new one does not fit, the readers that have kept the
//! api waiting longest are cut off. If that would not be enough, the new caller hears `busy`.

use std::{collections::HashMap, sync::Arc};

use axum::{
    body::{Body, Bytes, HttpBody, to_bytes},
    response::Response,
};
use futures_util::{StreamExt, stream};
use parking_lot::Mutex;
use seckill_telemetry::{Shed, metrics};

use super::Connection;
use crate::problem::Code;

const MOST_BYTES: usize = 32 << 20;
/// The kernel takes an answer of this size at once. Each reader of a larger one counts as much.
const SMALL_BYTES: usize = 16 << 10;
/// An export has a part on its way, and the next one in the making.
const STREAM_BYTES: usize = 2 << 20;

pub(super) fn is_small(response: &Response) -> bool {
    response.body().size_hint().exact().is_some_and(|bytes| bytes <= SMALL_BYTES as u64)
}

/// The memory of one kind of caller.
#[derive(Default)]
pub(super) struct Budget(Mutex<InFlight>);

#[derive(Default)]
struct InFlight {
    bytes: usize,
    /// By their addresses in memory.
    answers: HashMap<usize, Answer>,
}

struct Answer {
    bytes: usize,
    readers: Vec<Arc<Connection>>,
}

/// One reader's part of the budget. Dropping it gives that back.
struct Charge {
    budget: Arc<Budget>,
    answer: usize,
    reader: Arc<Connection>,
}

/// hyper drops it once it has written the last byte. The charge goes first, while the address is still its own.
struct Charged {
    _charge: Charge,
    bytes: Bytes,
}

impl AsRef<[u8]> for Charged {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

impl Budget {
    pub(super) async fn hold(
        self: Arc<Self>,
        response: Response,
        reader: Arc<Connection>,
    ) -> Result<Response, Code> {
        let (head, body) = response.into_parts();
        let body = if body.size_hint().exact().is_some() {
            let bytes = to_bytes(body, usize::MAX).await.map_err(|_| Code::Internal)?;
            let charge = self.charge(bytes.as_ptr().addr(), bytes.len(), reader)?;
            Body::from(Bytes::from_owner(Charged { _charge: charge, bytes }))
        } else {
            let charge = self.charge(reader.key(), STREAM_BYTES, reader)?;
            let mut parts = body.into_data_stream();
            Body::from_stream(stream::poll_fn(move |context| {
                // Named as a whole, so that the stream owns all of it.
                let Charge { reader, .. } = &charge;
                let part = parts.poll_next_unpin(context);
                if part.is_pending() {
                    reader.work();
                } else {
                    reader.wait_for_client();
                }
                part
            }))
        };
        Ok(Response::from_parts(head, body))
    }

    fn charge(
        self: Arc<Self>,
        answer: usize,
        bytes: usize,
        reader: Arc<Connection>,
    ) -> Result<Charge, Code> {
        let mut state = self.0.lock();
        let needed = SMALL_BYTES + if state.answers.contains_key(&answer) { 0 } else { bytes };
        // An answer that is larger than the whole budget may be sent alone.
        let missing = (state.bytes + needed).saturating_sub(MOST_BYTES).min(state.bytes);
        if missing > 0 && !state.make_room(missing, answer) {
            metrics().shed(Shed::Read, 1);
            return Err(Code::Busy);
        }
        state.bytes += needed;
        let held = state.answers.entry(answer).or_insert(Answer { bytes, readers: Vec::new() });
        held.readers.push(Arc::clone(&reader));
        drop(state);
        Ok(Charge { budget: self, answer, reader })
    }
}

impl InFlight {
    /// Cuts off stalled readers, but only if that frees enough. The answer `wanted` stays in memory anyway.
    fn make_room(&self, missing: usize, wanted: usize) -> bool {
        let mut stalled = Vec::new();
        for (key, answer) in &self.answers {
            let readers = answer.readers.iter();
            stalled.extend(readers.filter_map(|it| Some((it.stalled_since()?, *key, it))));
        }
        stalled.sort_unstable_by_key(|(since, ..)| *since);
        let (mut freed, mut gone) = (0, HashMap::<usize, usize>::new());
        let last = stalled.iter().position(|(_, key, _)| {
            let (answer, gone) = (&self.answers[key], gone.entry(*key).or_default());
            *gone += 1;
            let is_unread = *gone == answer.readers.len() && *key != wanted;
            freed += SMALL_BYTES + if is_unread { answer.bytes } else { 0 };
            freed >= missing
        });
        let Some(last) = last else { return false };
        stalled[..=last].iter().for_each(|(.., reader)| reader.ask_to_close());
        true
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        let InFlight { bytes, answers } = &mut *self.budget.0.lock();
        let Some(answer) = answers.get_mut(&self.answer) else { return };
        if let Some(at) = answer.readers.iter().position(|it| Arc::ptr_eq(it, &self.reader)) {
            answer.readers.swap_remove(at);
            *bytes -= SMALL_BYTES;
        }
        if answer.readers.is_empty() {
            *bytes -= answer.bytes;
            answers.remove(&self.answer);
        }
    }
}
