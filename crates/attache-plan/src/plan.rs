//! The planner: a pure function from measured sizes and a route's limits to what must change.
//!
//! The caller makes the change, measures again and asks again, until the answer is to send.

/// Below this much base64 an image shows nothing worth its cost.
const MIN_IMAGE_BYTES: u64 = 8 << 10;
/// Tiles squeezed under this are no more legible than the whole picture.
const MIN_TILE_BYTES: u64 = 48 << 10;

/// What the images of a request may take together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Room {
    /// How many images.
    pub images: usize,
    /// How many bytes of base64.
    pub bytes: u64,
}

/// One attachment's claim on the room.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Load {
    /// How much it matters.
    pub rank: Rank,
    /// The base64 length of its image, or of each of its tiles. Empty once it is a label.
    pub pieces: Vec<u64>,
}

/// How much an attachment matters to the next answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Rank {
    /// From earlier in the conversation. It gives way first, and is never resized.
    Older,
    /// From a tool result that the model has not seen. It gives way only to the prompt.
    ToolOutput,
    /// From the user, in the running turn, and answered once already. It gives way only where the
    /// model could otherwise be shown none of the images that it has just asked for.
    SeenPrompt,
    /// From the user, in the running turn, and not yet seen. It is never dropped.
    Prompt,
}

impl Rank {
    /// Whether the user attached it in the running turn.
    pub fn is_prompt(self) -> bool {
        matches!(self, Self::SeenPrompt | Self::Prompt)
    }
}

/// What to do next.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Step {
    /// Everything fits.
    Send,
    /// Make this change and measure again.
    Change(Change),
    /// The prompt alone has this many images, which is too many.
    TooMany(usize),
    /// The prompt's images cannot be made small enough.
    TooLarge,
}

/// A way to make room. Indices are into the list of loads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Change {
    /// Replace these with labels.
    Label(Vec<usize>),
    /// Send this one whole rather than as tiles.
    Untile(usize),
    /// Bring each image of these within this many bytes of base64.
    Shrink(Vec<usize>, u64),
}

/// Decides the next step for `loads`, which are listed oldest first.
pub fn next_step(loads: &[Load], room: Room) -> Step {
    let all = total(loads.iter());
    if all.images <= room.images && all.bytes <= room.bytes {
        return Step::Send;
    }
    let new = || {
        loads
            .iter()
            .enumerate()
            .filter(|(_, load)| load.rank != Rank::Older && !load.pieces.is_empty())
    };
    let untile = || {
        let tiled = new().filter(|(_, load)| load.pieces.len() > 1);
        tiled.max_by_key(|(_, load)| load.pieces.len()).map(|(index, _)| Change::Untile(index))
    };
    let of_rank = |rank| new().filter(move |(_, load)| load.rank == rank).map(|(index, _)| index);
    let label_first = |rank| of_rank(rank).next().map(|index| Change::Label(vec![index]));
    let drop_tool_output = || label_first(Rank::ToolOutput);

    let count = total(new().map(|(_, load)| load)).images;
    if count > room.images {
        let is_last_output = of_rank(Rank::ToolOutput).count() == 1;
        let spare_last_output = || label_first(Rank::SeenPrompt).filter(|_| is_last_output);
        let change = untile().or_else(spare_last_output).or_else(drop_tool_output);
        return change.map_or(Step::TooMany(count), Step::Change);
    }
    let oldest = oldest_batch(loads, all, room);
    if !oldest.is_empty() {
        return Step::Change(Change::Label(oldest));
    }

    // A tenth is left free, so that the next few messages fit without another change.
    let share = fair_share(
        new().flat_map(|(_, load)| &load.pieces).copied().collect(),
        room.bytes / 10 * 9,
    );
    let oversized = new().filter(|(_, load)| load.pieces.iter().any(|&piece| piece > share));
    let shrink = (share >= MIN_IMAGE_BYTES)
        .then(|| Change::Shrink(oversized.map(|(index, _)| index).collect(), share));
    let change = untile().filter(|_| share < MIN_TILE_BYTES).or(shrink).or_else(drop_tool_output);
    change.map_or(Step::TooLarge, Step::Change)
}

/// The older attachments to give up so that whichever limit is exceeded is only half used. Going
/// that far at once keeps the start of the request unchanged for many turns.
fn oldest_batch(loads: &[Load], mut used: Room, room: Room) -> Vec<usize> {
    let goal = Room {
        images: if used.images > room.images { room.images / 2 } else { room.images },
        bytes: if used.bytes > room.bytes { room.bytes / 2 } else { room.bytes },
    };
    let mut batch = Vec::new();
    for (index, load) in loads.iter().enumerate() {
        if used.images <= goal.images && used.bytes <= goal.bytes {
            break;
        }
        if load.rank == Rank::Older && !load.pieces.is_empty() {
            let freed = total([load].into_iter());
            used = Room { images: used.images - freed.images, bytes: used.bytes - freed.bytes };
            batch.push(index);
        }
    }
    batch
}

/// The largest cap under which `sizes` add up to at most `room`. Small ones leave more for the rest.
fn fair_share(mut sizes: Vec<u64>, mut room: u64) -> u64 {
    sizes.sort_unstable();
    for (taken, &size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - taken) as u64;
        if size > share {
            return share;
        }
        room -= size;
    }
    u64::MAX
}

fn total<'a>(loads: impl Iterator<Item = &'a Load>) -> Room {
    let pieces = loads.flat_map(|load| &load.pieces);
    pieces.fold(Room { images: 0, bytes: 0 }, |sum, piece| Room {
        images: sum.images + 1,
        bytes: sum.bytes + piece,
    })
}
