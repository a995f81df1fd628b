//! The test cases in JUnit XML, which every writer spells a little differently.

use roxmltree::{Document, Node};

use super::report::{NoReport, Status};

pub struct Case {
    pub name: String,
    pub class: String,
    /// The suites around it, from the outside in.
    pub suites: Vec<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub status: Status,
    pub message: String,
}

pub fn cases(text: &str) -> Result<Vec<Case>, NoReport> {
    // Writers copy colour codes and the like from a test's output, which XML does not allow.
    let is_forbidden = |c: char| c < ' ' && !matches!(c, '\n' | '\r' | '\t');
    let text = anstream::adapter::strip_str(text).to_string().replace(is_forbidden, "");
    let document = Document::parse(text.trim_start()).map_err(NoReport::unreadable)?;
    let root = document.root_element();
    if !matches!(root.tag_name().name(), "testsuites" | "testsuite") {
        return Err(NoReport::unreadable("it is not JUnit XML"));
    }
    Ok(root.descendants().filter(|node| node.has_tag_name("testcase")).map(case).collect())
}

fn case(node: Node) -> Case {
    let text = |node: Node, name| node.attribute(name).unwrap_or_default().to_owned();
    let child = |name| node.children().find(|child| child.has_tag_name(name));
    let failure = child("failure").or_else(|| child("error"));
    let was_not_run = matches!(node.attribute("status"), Some("notrun" | "disabled" | "skipped"));
    let status = match failure {
        Some(_) => Status::Failed,
        None if child("skipped").is_some() || was_not_run => Status::Skipped,
        None => Status::Passed,
    };
    let suites = node.ancestors().filter(|outer| outer.has_tag_name("testsuite"));
    let mut suites: Vec<_> = suites.map(|suite| text(suite, "name")).collect();
    suites.reverse();
    Case {
        name: text(node, "name"),
        class: text(node, "classname"),
        suites,
        file: node.ancestors().find_map(|node| node.attribute("file")).map(str::to_owned),
        line: node.attribute("line").and_then(|line| line.parse().ok()),
        status,
        message: failure.map(message).unwrap_or_default(),
    }
}

fn message(failure: Node) -> String {
    let summary = failure.attribute("message").unwrap_or_default().trim();
    let details = failure.text().unwrap_or_default().trim();
    if details.contains(summary) { details.into() } else { format!("{summary}\n{details}") }
}
