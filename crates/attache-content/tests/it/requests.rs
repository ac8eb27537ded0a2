use attache_content::image::{Policy, Size};
use attache_content::plan::{Change, Load, Rank, Room, Step, next_step};
use attache_content::wire::{Api, Route};
use attache_content::{
    Admitter, Assembled, Assembler, Attachment, Conversation, Layout, ObjectStore, Part,
    RequestError, Rules, Store,
};
use attache_testkit::containers::black_png;
use attache_testkit::images::*;
use attache_testkit::{contains, files_below};

use crate::{Project, assert_refused};

struct Bench {
    project: Project,
    store: Store,
    policy: Policy,
    route: Route,
}

impl Bench {
    fn new() -> Self {
        let project = Project::new();
        let route = Route { vision: Some(true), ..Route::new("p", "m", Api::Anthropic, "") };
        Self {
            store: Store::new(project.root.join("store")),
            project,
            policy: Policy::default(),
            route,
        }
    }

    fn part(&self, name: &str, bytes: Vec<u8>) -> Part {
        let admitter =
            Admitter::new(&self.project.root, Rules { image: self.policy, ..Rules::default() })
                .unwrap();
        let mut admitted =
            admitter.admit(Attachment::path(self.project.write(name, bytes))).unwrap();
        admitted.publish(&self.store).unwrap();
        admitted.parts.remove(0)
    }

    fn assemble(&self, parts: &[Part]) -> Result<Assembled, RequestError> {
        Assembler::new(&self.store, &self.policy, &self.route)
            .assemble(&Conversation::of(parts.to_vec()), &Layout::default())
    }
}

#[test]
fn labels_say_what_was_done_and_never_where_the_project_is() {
    let bench = Bench::new();
    let parts = [
        bench.part("docs/big.jpg", photo_jpeg(3000, 300)),
        bench.part("../elsewhere.png", small_png(1)),
        bench.part("logo.png", png(&strokes(64, 40, [0, 0, 0, 255], [0; 4]))),
        bench.part("dot.png", black_png(1, 1)),
    ];
    let body = bench.assemble(&parts).unwrap().body;
    let labels = [
        "[Image #1: big.jpg at docs/big.jpg; originally 3000x300, scaled to 2000x200]",
        "[Image #2: elsewhere.png]",
        "[Image #3: logo.png; 64x40; transparency flattened onto a plain background]",
        "[Image #4: dot.png; originally 1x1, padded to 32x32]",
    ];
    labels.iter().for_each(|label| assert!(contains(&body, label), "{label}"));
    assert!(!contains(&body, bench.project.root.parent().unwrap().to_str().unwrap()));
}

#[test]
fn a_route_that_takes_alpha_gets_the_object_itself() {
    let mut bench = Bench::new();
    bench.route.alpha = true;
    let part = bench.part("logo.png", png(&strokes(64, 40, [0, 0, 0, 255], [0; 4])));
    let stored = bench.store.read(part.references().next().unwrap()).unwrap();
    assert_eq!(*bench.assemble(&[part]).unwrap().images[0].bytes, stored);
}

#[test]
fn one_byte_over_the_base64_limit_gets_a_smaller_copy() {
    let mut bench = Bench::new();
    let part = bench.part("a.jpg", jpeg(&noise(1400, 1400, 1)));
    let stored = part.references().next().unwrap().length;
    bench.route.limits.max_image_base64_bytes = stored.div_ceil(3) * 4;
    let request = bench.assemble(std::slice::from_ref(&part)).unwrap();
    assert_eq!(request.images[0].bytes.len() as u64, stored);
    assert!(stored > 1_500_000 && request.tokens < 3000, "tokens come from dimensions, not bytes");

    bench.route.limits.max_image_base64_bytes -= 1;
    assert!((bench.assemble(&[part]).unwrap().images[0].bytes.len() as u64) < stored);
}

#[test]
fn tiles_give_way_to_the_whole_picture_with_a_notice() {
    let mut bench = Bench::new();
    let page = [bench.part("page.png", black_png(400, 9000))];
    assert_eq!(bench.assemble(&page).unwrap().images.len(), 5);
    bench.route.limits.max_images = 4;
    let request = bench.assemble(&page).unwrap();
    assert_eq!(
        (request.images.len(), request.images[0].size, request.notices[0].code.as_str()),
        (1, Size::new(88, 2000), "tiles_dropped")
    );
}

#[test]
fn a_prompt_is_shrunk_to_fit_or_refused_but_never_thinned() {
    let mut bench = Bench::new();
    let parts: Vec<_> = (0..3).map(|seed| bench.part("a.png", png_of_size(300, seed))).collect();
    bench.route.limits.max_request_bytes = 200_000;
    let request = bench.assemble(&parts).unwrap();
    assert!(
        request.body.len() <= 200_000
            && request.images.len() == 3
            && request.notices[0].code == "images_shrunk"
    );

    bench.route.limits.max_request_bytes = 10_000;
    assert_refused(bench.assemble(&parts), "request_too_large", "10000-byte limit");
    bench.route.limits.max_images = 2;
    assert_refused(
        bench.assemble(&parts),
        "too_many_images",
        "3 images, exceeding the model's limit of 2",
    );
    bench.route.vision = None;
    assert_refused(bench.assemble(&parts), "unsupported_capability", "a.png");
}

#[test]
fn a_lowered_limit_fails_a_cold_derivation_but_not_a_cached_one() {
    let mut bench = Bench::new();
    bench.policy =
        Policy { max_width: 6000, max_height: 6000, max_pixels: 36_000_000, ..Policy::default() };
    let parts = [bench.part("huge.png", black_png(5800, 5800))];
    let first = bench.assemble(&parts).unwrap().body;
    let entry = files_below(&bench.project.root.join("store/derived")).remove(0);
    let sound = std::fs::read(&entry).unwrap();
    let damage =
        || std::fs::write(&entry, [&sound[..900], &[!sound[900]], &sound[901..]].concat()).unwrap();

    damage();
    assert_eq!(bench.assemble(&parts).unwrap().body, first);
    assert_eq!(std::fs::read(&entry).unwrap(), sound, "a damaged entry is rebuilt");

    bench.policy = Policy::default();
    assert_eq!(bench.assemble(&parts).unwrap().body, first);
    damage();
    assert_refused(bench.assemble(&parts), "pixel_limit", "raise attachment.image.max_pixels");
}

#[test]
fn the_planner_gives_up_the_oldest_in_one_batch_down_to_half() {
    let load = |rank, bytes| Load { rank, pieces: vec![bytes] };
    let mut loads = vec![load(Rank::Older, 100); 50];
    loads.push(load(Rank::Prompt, 100));
    let labels = |count: usize| Step::Change(Change::Label((0..count).collect()));
    assert_eq!(next_step(&loads, Room { images: 51, bytes: 5100 }), Step::Send);
    assert_eq!(next_step(&loads, Room { images: 50, bytes: 5100 }), labels(26));
    assert_eq!(next_step(&loads, Room { images: 51, bytes: 4000 }), labels(31));

    let new =
        [load(Rank::Prompt, 10_000), load(Rank::ToolOutput, 900_000), load(Rank::Prompt, 900_000)];
    assert_eq!(
        next_step(&new, Room { images: 3, bytes: 1_000_000 }),
        Step::Change(Change::Shrink(vec![1, 2], 445_000))
    );
    assert_eq!(
        next_step(&new, Room { images: 2, bytes: u64::MAX }),
        Step::Change(Change::Label(vec![1]))
    );
}
