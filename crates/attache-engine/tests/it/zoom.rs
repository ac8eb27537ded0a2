//! The `zoom` tool, and the masters that it cuts from.

use std::time::Duration;

use attache_engine::content::{AttachmentId, ImagePart};
use attache_engine::{ExportContents, SessionQuery};
use attache_testkit::files_below;
use attache_testkit::images::{decode, png, solid};
use attache_testkit::provider::{Answer, Received};
use serde_json::{Value, json};

use crate::rig::Rig;

/// A white 4000x1600 screen with one-pixel stripes from 3000,400 to 3040,420. Halving it leaves grey.
fn screen() -> Vec<u8> {
    let mut screen = solid(4000, 1600, [255; 4]).into_rgb8();
    for x in (3000..3040).step_by(2) {
        (400..420).for_each(|y| screen.get_pixel_mut(x, y).0 = [0; 3]);
    }
    png(&screen.into())
}

/// The box around the stripes, in the 2000x800 picture.
fn at_stripes(path: &str) -> Value {
    json!({ "path": path, "left": 1500, "top": 200, "right": 1520, "bottom": 210 })
}

fn count_stripes(request: &Received) -> usize {
    let zoom = decode(request.images.last().unwrap()).into_luma8();
    let row: Vec<_> =
        (0..zoom.width()).map(|x| zoom.get_pixel(x, zoom.height() / 2)[0] < 70).collect();
    row.chunk_by(PartialEq::eq).filter(|run| run[0]).count()
}

async fn zoom(rig: &Rig, arguments: Value) -> Received {
    rig.provider.script([Answer::call("zoom", arguments)]);
    rig.ask("Go", &[]).await;
    rig.provider.take_last()
}

/// Attaches the screen as `shot.png`.
async fn attach(rig: &Rig) -> ImagePart {
    let prompt = rig.prompt("Look", &[&screen()]);
    let image = prompt.prompt.parts[0].as_image().unwrap().clone();
    rig.send(prompt).await.unwrap();
    image
}

fn remove(rig: &Rig, id: AttachmentId) {
    let mut files = files_below(&rig.settings.data_dir).into_iter();
    std::fs::remove_file(files.find(|path| path.ends_with(id.hex())).unwrap()).unwrap();
}

fn export(rig: &Rig) -> Vec<u8> {
    let mut document = Vec::new();
    rig.engine.export(&rig.session, ExportContents::Visible, &mut document).unwrap();
    document
}

#[tokio::test]
async fn the_label_leads_to_detail_that_scaling_lost() {
    let rig = Rig::new("anthropic");
    attach(&rig).await;
    let text = rig.provider.take_last().text;
    let (_, hint) = text.split_once("scaled to 2000x800; for detail, zoom ").expect(&text);
    let (id, rest) = hint.split_once(' ').unwrap();
    assert!(rest.starts_with("with a box within 2000x800]"), "{text}");

    rig.engine.collect(Duration::ZERO).unwrap();
    let request = zoom(&rig, at_stripes(id)).await;
    assert_eq!(count_stripes(&request), 20);
    assert!(
        request.text.contains("zoom of the box 1500,200,1520,210 out of 2000x800; boxes always")
    );
    assert_eq!(request.text.matches("for detail").count(), 1);

    rig.write("docs/screen.png", screen());
    assert_eq!(count_stripes(&zoom(&rig, at_stripes("docs/screen.png")).await), 20);
}

#[tokio::test]
async fn a_box_is_mended_unless_it_misses_the_picture() {
    let rig = Rig::new("anthropic");
    attach(&rig).await;
    let stray =
        json!({ "path": "shot.png", "left": 2500, "top": 300.5, "right": 1500, "bottom": -9 });
    assert!(zoom(&rig, stray).await.text.contains("box 1500,0,2000,301 out of"));
    let outside =
        json!({ "path": "shot.png", "left": 3000, "top": 400, "right": 3040, "bottom": 420 });
    let text = zoom(&rig, outside).await.text;
    assert!(text.contains("error[invalid_range]") && text.contains("measures 2000x800"), "{text}");
}

#[tokio::test]
async fn a_box_is_in_the_units_that_the_model_thinks_in() {
    let standard_tier = json!({ "formula": "claude", "max_side": 1000, "max_tokens": 1568 });
    for (key, value, grid, [left, top, right, bottom]) in [
        ("thousandths", json!(true), "1000x1000", [750, 250, 760, 262]),
        ("image_tokens", standard_tier, "1000x400", [750, 100, 760, 108]),
    ] {
        let rig = Rig::configured("anthropic", |it| it["models"]["vision"][key] = value);
        attach(&rig).await;
        let edges = json!({ "path": "shot.png", "left": left, "top": top, "right": right, "bottom": bottom });
        let request = zoom(&rig, edges).await;
        assert!(request.text.contains(&format!("with a box within {grid}]")), "{}", request.text);
        assert_eq!(count_stripes(&request), 20);
        assert_eq!(request.json["tools"].to_string().contains("thousandths"), key == "thousandths");
    }
}

#[tokio::test]
async fn only_a_model_that_takes_images_is_offered_it() {
    let mut rig = Rig::new("anthropic");
    for (model, is_offered) in [("anthropic/vision", true), ("anthropic/blind", false)] {
        rig.reopen(|settings| settings.model = Some(model.into()));
        rig.session = rig.engine.create_session(rig.engine.project()).unwrap().id;
        rig.ask("Go", &[]).await;
        let tools = rig.provider.take_last().json["tools"].to_string();
        assert_eq!(tools.contains("\"zoom\""), is_offered);
    }
}

#[tokio::test]
async fn a_master_goes_to_a_child_and_through_an_export() {
    let rig = Rig::new("anthropic");
    attach(&rig).await;
    rig.provider
        .script([Answer::call("task", json!({ "prompt": "x", "attachments": ["shot.png"] }))]);
    rig.ask("Go", &[]).await;
    let document = export(&rig);
    assert_eq!(serde_json::from_slice::<Value>(&document).unwrap()["version"], 2);

    let mut elsewhere = Rig::new("anthropic");
    elsewhere.session = elsewhere.engine.import(document.as_slice()).unwrap();
    assert_eq!(count_stripes(&zoom(&elsewhere, at_stripes("shot.png")).await), 20);
    let children = SessionQuery { parent: Some(rig.session.clone()), ..SessionQuery::default() };
    elsewhere.session = elsewhere.engine.sessions(&children).unwrap().remove(0).id;
    assert_eq!(count_stripes(&zoom(&elsewhere, at_stripes("shot.png")).await), 20);
}

#[tokio::test]
async fn a_lost_master_costs_only_detail() {
    let rig = Rig::new("anthropic");
    remove(&rig, attach(&rig).await.master.unwrap().id);
    let request = zoom(&rig, at_stripes("shot.png")).await;
    assert!(request.text.contains("cut from the 2000x800 copy"), "{}", request.text);
    assert_ne!(count_stripes(&request), 20);

    rig.provider.script([Answer::call("read", json!({ "path": "shot.png" }))]);
    rig.ask("Again", &[]).await;
    assert_eq!(rig.provider.take_last().images.len(), 3);
    Rig::new("anthropic").engine.import(export(&rig).as_slice()).unwrap();
}

#[tokio::test]
async fn a_label_says_where_each_tile_lies() {
    let rig = Rig::new("anthropic");
    rig.ask("Look", &[&png(&solid(400, 8000, [255; 4]))]).await;
    let text = rig.provider.take_last().text;
    let start = "top to bottom; with the whole as 100x2000, their left, top, right and bottom are";
    assert!(text.contains(&format!("{start} (0,0,100,")) && text.contains(",100,2000);"), "{text}");
}
