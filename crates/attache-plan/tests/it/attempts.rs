//! The rules for planning one request more than once.

use attache_image::Policy;
use attache_model::{Code, Conversation, Entry, Message, Part};
use attache_plan::{Assembled, Assembler, Attempts, Layout, MAX_REPLANS};
use attache_store::Store;
use attache_wire::{Api, Failure, Route};

/// A request whose first prompt was never answered, so that a new plan can leave it out.
struct Fixture {
    conversation: Conversation,
    route: Route,
}

impl Fixture {
    fn new() -> Self {
        let prompt = |seq, text| Entry::new(seq, Message::User { parts: vec![Part::text(text)] });
        let entries = vec![prompt(1, "Unanswered"), prompt(2, "Current")];
        Self {
            conversation: Conversation { entries, turn_start: 2, ..Conversation::default() },
            route: Route::new("provider", "model", Api::Anthropic, ""),
        }
    }

    fn assemble(&self, layout: &Layout) -> Assembled {
        // A conversation without images never reads its store.
        let store = Store::new(env!("CARGO_TARGET_TMPDIR"));
        let policy = Policy::default();
        Assembler::new(&store, &policy, &self.route).assemble(&self.conversation, layout).unwrap()
    }

    fn refuse(&self, attempts: &mut Attempts, status: u16) -> Option<Layout> {
        let request = self.assemble(&Layout::default());
        let failure = Failure::from_response(status, |_| None, "");
        attempts.replan(&request, &self.conversation, &self.route, &failure)
    }
}

#[test]
fn a_new_body_goes_out_and_is_told() {
    let fixture = Fixture::new();
    let mut attempts = Attempts::default();
    let layout = fixture.refuse(&mut attempts, 413).unwrap();
    assert!(layout.omits(1));
    assert!(attempts.may_send(&fixture.assemble(&layout).body));
    assert_eq!(attempts.take_notices()[0].code, Code::Replanned);
}

#[test]
fn a_refused_body_does_not_go_out_again_and_nothing_is_told() {
    let fixture = Fixture::new();
    let mut attempts = Attempts::default();
    fixture.refuse(&mut attempts, 413).unwrap();
    assert!(!attempts.may_send(&fixture.assemble(&Layout::default()).body));
    assert_eq!(attempts.take_notices(), []);
}

#[test]
fn new_plans_are_bounded() {
    let fixture = Fixture::new();
    let mut attempts = Attempts::default();
    let plans = (0..10).map_while(|_| fixture.refuse(&mut attempts, 413));
    assert_eq!(plans.count(), MAX_REPLANS);
}

#[test]
fn a_busy_server_costs_no_prompt_but_a_crashing_one_does() {
    let fixture = Fixture::new();
    assert!(fixture.refuse(&mut Attempts::default(), 503).is_none());
    assert!(fixture.refuse(&mut Attempts::default(), 500).is_some());
}
