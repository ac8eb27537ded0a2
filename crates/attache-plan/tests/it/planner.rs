//! What holds of every run of the planner.

use attache_plan::plan::{Change, Load, Rank, Room, Step, next_step};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn load() -> impl Strategy<Value = Load> {
    let ranks = vec![Rank::Older, Rank::ToolOutput, Rank::SeenPrompt, Rank::Prompt];
    let piece = prop_oneof![1..20_000_u64, 1..3_000_000_u64];
    let pieces = prop_oneof![
        3 => prop::collection::vec(piece.clone(), 1),
        1 => prop::collection::vec(piece, 0..6),
    ];
    (prop::sample::select(ranks), pieces).prop_map(|(rank, pieces)| Load { rank, pieces })
}

fn room() -> impl Strategy<Value = Room> {
    let bytes = prop_oneof![0..200_000_u64, 0..20_000_000_u64];
    (0..20_usize, bytes).prop_map(|(images, bytes)| Room { images, bytes })
}

/// Makes a change as the least helpful encoder would: a whole picture is as large as its tiles
/// together, and a smaller copy takes all that it is allowed.
fn apply(change: Change, loads: &mut [Load]) {
    match change {
        Change::Label(indices) => {
            for index in indices {
                loads[index].pieces.clear();
            }
        }
        Change::Untile(index) => loads[index].pieces = vec![loads[index].pieces.iter().sum()],
        Change::Shrink(indices, cap) => {
            for index in indices {
                for piece in &mut loads[index].pieces {
                    *piece = cap.min(*piece);
                }
            }
        }
    }
}

/// The planner's last word, or `None` if it takes more steps than the loads can account for. Each
/// load can be untiled, shrunk and labelled.
fn settle(loads: &mut [Load], room: Room) -> Option<Step> {
    for _ in 0..=3 * loads.len() {
        match next_step(loads, room) {
            Step::Change(change) => apply(change, loads),
            last => return Some(last),
        }
    }
    None
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn it_ends_and_what_it_sends_fits(before in prop::collection::vec(load(), 0..16), room in room()) {
        let mut after = before.clone();
        let last = settle(&mut after, room);
        prop_assert!(last.is_some(), "it does not end");

        let pieces = || after.iter().flat_map(|load| &load.pieces);
        let fits = pieces().count() <= room.images && pieces().sum::<u64>() <= room.bytes;
        prop_assert_eq!(last == Some(Step::Send), fits);
        if !fits {
            let is_prompt = |load: &Load| load.rank.is_prompt() && !load.pieces.is_empty();
            prop_assert!(before.iter().any(is_prompt), "only a prompt may be refused");
        }
        for (before, after) in before.iter().zip(&after) {
            match before.rank {
                Rank::Prompt => prop_assert_eq!(before.pieces.is_empty(), after.pieces.is_empty()),
                Rank::Older => prop_assert!(after.pieces.is_empty() || after == before),
                Rank::ToolOutput | Rank::SeenPrompt => {}
            }
        }
    }
}
