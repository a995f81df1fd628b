mod dialects;
mod editing;
mod history;
mod importing;
mod reading;

use super::*;

macro_rules! fixtures {
    ($folder:literal: $($name:literal),*) => {
        [$(($name, include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/", $folder, "/", $name)))),*]
    };
}

const DIALECTS: [(&str, &str); 10] = fixtures!("dialects":
    "spec-kit.md", "kiro.md", "openspec.md", "taskmaster.json", "bmad.yaml", "ralphy.yaml",
    "ralphex.md", "superpowers.md", "gsd.md", "backlog/task-2.md");

const PLANS: [(&str, &str); 7] = fixtures!("plans":
    "prd.json", "feature_list.json", "phases.json", "keyed.json", "prd.jsonl",
    "IMPLEMENTATION_PLAN.md", "tasks.md");

const IMPORTS: [(&str, &str); 4] =
    fixtures!("imports": "github.json", "beads.jsonl", "linear.csv", "list.md");

fn fixture(name: &str) -> &'static str {
    PLANS.iter().find(|plan| plan.0 == name).unwrap().1
}

fn read(path: &str, text: &str) -> Plan {
    parse(path, text.as_bytes()).unwrap()
}

fn edit(path: &str, bytes: &[u8], change: &Edit) -> Result<Vec<u8>, PlanError> {
    Reader::default().edit(path, bytes, change)
}

fn summary(plan: &Plan) -> String {
    let stories = plan.stories.iter().map(|s| format!("{} {:?} {}", s.id, s.flag, s.title));
    stories.collect::<Vec<_>>().join("; ")
}

fn edited(path: &str, text: &str, change: Edit) -> String {
    String::from_utf8(edit(path, text.as_bytes(), &change).unwrap()).unwrap()
}

fn add(title: &str) -> Edit {
    Edit::Add(vec![NewStory { title: title.into(), ..NewStory::default() }])
}

/// `text` in the encodings and line endings that other editors and systems save.
fn encodings(text: &str) -> [Vec<u8>; 6] {
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.into(),
        text.trim_end().into(),
        marked.clone().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        text.chars().map(|c| u8::try_from(c).unwrap()).collect(),
    ]
}
