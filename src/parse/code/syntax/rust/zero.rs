//! An expression for the zero value of a Rust type.

use super::super::NO_ZERO_VALUE;
use super::super::tree::among;
use super::types::{Definition, Fields, Shape, Types, module_folder, module_path, source_root};

/// Types can hold themselves, so building stops this deep.
const MAX_DEPTH: u8 = 6;

/// Traits for which some empty value is at hand.
const KNOWN_TRAITS: &str = "Iterator IntoIterator DoubleEndedIterator ExactSizeIterator Future \
    Display Debug ToString IntoResponse";

const WITH_DEFAULT: &str =
    "VecDeque HashMap HashSet BTreeMap BTreeSet BinaryHeap PathBuf OsString Duration";

/// Makes zero values for one place in a file.
#[derive(Clone, Copy)]
pub struct Zeros<'a> {
    pub types: &'a Types,
    pub path: &'a str,
    /// The file in which the type was written. Its names may not be in scope here.
    pub written_in: &'a str,
    /// What `Self` is.
    pub own_type: &'a str,
    /// In a `const fn` no trait can be called.
    pub is_const: bool,
    pub depth: u8,
}

/// Whether a body can be written for this return type without knowing the original's.
pub fn can_stand_for(of_type: &str) -> bool {
    of_type.split("impl ").skip(1).all(|bounds| {
        let (name, _) = split(bounds.split(['+', '>']).next().unwrap_or(bounds));
        among(last(name), KNOWN_TRAITS)
    })
}

pub fn last_resort() -> String {
    format!("panic!(\"{NO_ZERO_VALUE}\")")
}

/// The type's default if it has one, and otherwise the last resort. The compiler decides, since an
/// inherent method is preferred to a trait's only where its bounds hold.
fn default_if_any() -> String {
    format!(
        "({{ struct Z<T>(Option<T>); \
        impl<T> Z<T> {{ fn pin(&self) -> T {{ loop {{}} }} }} \
        impl<T: Default> Z<T> {{ fn zero(self) -> T {{ T::default() }} }} \
        trait Otherwise<T>: Sized {{ fn zero(self) -> T {{ {} }} }} \
        impl<T> Otherwise<T> for Z<T> {{}} \
        let z = Z(None); if false {{ z.pin() }} else {{ z.zero() }} }})",
        last_resort()
    )
}

impl Zeros<'_> {
    pub fn of(self, of_type: &str) -> String {
        let inner = Self { depth: self.depth + 1, ..self };
        let known = if self.depth < MAX_DEPTH { inner.known(of_type.trim()) } else { None };
        known.unwrap_or_else(|| if self.is_const { last_resort() } else { default_if_any() })
    }

    fn known(self, text: &str) -> Option<String> {
        if let Some(target) = text.strip_prefix('&') {
            return self.reference(target);
        }
        if let Some(inside) = text.strip_prefix('(').and_then(|it| it.strip_suffix(')')) {
            return Some(format!(
                "({})",
                list(inside, ',').iter().map(|it| self.of(it) + ",").collect::<String>()
            ));
        }
        if let Some(inside) = text.strip_prefix('[').and_then(|it| it.strip_suffix(']')) {
            let [element, length] = list(inside, ';')[..] else { return None };
            let zero = self.of(element);
            return Some(if self.is_const {
                format!("[{zero}; {length}]")
            } else {
                format!("::std::array::from_fn(|_| {zero})")
            });
        }
        if let Some(bounds) = text.strip_prefix("impl ").or(text.strip_prefix("dyn ")) {
            return self.implementor(list(bounds, '+').first()?);
        }
        let (path, arguments) = split(text);
        let first = || self.of(arguments.first().unwrap_or(&"()"));
        let name = last(path);
        if let Some(definition) = self.definition(path).filter(|_| name != "Result") {
            return self.defined(path, definition);
        }
        Some(match name {
            "!" => last_resort(),
            "bool" => "false".to_owned(),
            "char" => "'\\0'".to_owned(),
            "f32" | "f64" => format!("0{name}"),
            _ if among(name, "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize") => {
                format!("0{name}")
            }
            "Option" => "None".to_owned(),
            "String" => "String::new()".to_owned(),
            _ if name == "Result" || (name.ends_with("Result") && !arguments.is_empty()) => {
                format!("Ok({})", first())
            }
            _ if self.is_const => return None,
            "Vec" => "Vec::new()".to_owned(),
            _ if among(name, WITH_DEFAULT) => "Default::default()".to_owned(),
            "Box" if arguments.first()?.starts_with("dyn ") => {
                format!("Box::new({})", self.known(arguments[0])?)
            }
            "Box" | "Arc" | "Rc"
                if arguments.first().is_some_and(|it| {
                    *it == "str" || it.starts_with('[') || it.starts_with("dyn ")
                }) =>
            {
                return None;
            }
            "Box" => format!("Box::new({})", first()),
            "Arc" => format!("::std::sync::Arc::new({})", first()),
            "Rc" => format!("::std::rc::Rc::new({})", first()),
            // These may be another crate's, and all of them convert from what they hold.
            "Mutex" | "RwLock" | "RefCell" | "Cell" | "Json" if !arguments.is_empty() => format!(
                "From::from({})",
                self.known(arguments.first()?).filter(|_| self
                    .definition(split(arguments[0]).0)
                    .is_some_and(|it| !it.derives_default))?
            ),
            "Pin" => format!("Box::pin({})", self.known(split(arguments.first()?).1.first()?)?),
            "Ordering" => "::std::cmp::Ordering::Equal".to_owned(),
            "Instant" => "::std::time::Instant::now().into()".to_owned(),
            "SystemTime" => "::std::time::UNIX_EPOCH".to_owned(),
            "ExitCode" => "::std::process::ExitCode::SUCCESS".to_owned(),
            _ => return None,
        })
    }

    fn reference(self, target: &str) -> Option<String> {
        let target = if target.starts_with('\'') { target.split_once(' ')?.1 } else { target };
        let (is_mut, target) = target.strip_prefix("mut ").map_or((false, target), |it| (true, it));
        Some(match last(target) {
            _ if target.starts_with('[') && list(&target[1..], ';').len() == 1 => {
                if is_mut { "&mut []" } else { "&[]" }.to_owned()
            }
            "str" => "\"\"".to_owned(),
            "Path" => "::std::path::Path::new(\"\")".to_owned(),
            _ if self.is_const => return None,
            _ if among(last(split(target).0), WITH_DEFAULT)
                || self.definition(split(target).0).is_some_and(|it| it.derives_default) =>
            {
                "Box::leak(Default::default())".to_owned()
            }
            _ => format!("Box::leak(Box::new({}))", self.known(target)?),
        })
    }

    fn implementor(self, bound: &str) -> Option<String> {
        let (path, arguments) = split(bound);
        let associated = arguments.first().and_then(|it| it.split_once('=')).map(|(_, it)| it);
        Some(match last(path) {
            name if name.ends_with("Iterator") => "None.into_iter()".to_owned(),
            "Future" => format!("async {{ {} }}", self.of(associated?)),
            "Display" | "Debug" | "ToString" | "Into" | "AsRef" => "\"\"".to_owned(),
            "IntoResponse" => "()".to_owned(),
            "Write" => "::std::io::sink()".to_owned(),
            _ => return None,
        })
    }

    fn definition(&self, path: &str) -> Option<&Definition> {
        self.types.find(if path == "Self" { self.own_type } else { path }, self.written_in)
    }

    fn defined(self, path: &str, definition: &Definition) -> Option<String> {
        let is_near = source_root(&definition.path) == source_root(self.path);
        let name = if path == "Self" { self.own_type } else { last(path) };
        let spelled = match () {
            () if definition.derives_default && !self.is_const && definition.path != self.path => {
                return Some("Default::default()".to_owned());
            }
            () if self.written_in == self.path => path.to_owned(),
            () if definition.path == self.path => name.to_owned(),
            () if is_near => format!("{}::{name}", module_path(&definition.path)),
            () => return None,
        };
        let inside = Zeros { written_in: &definition.path, own_type: name, ..self };
        let sees_all = definition.path == self.path
            || (is_near && self.path.starts_with(&format!("{}/", module_folder(&definition.path))));
        match &definition.shape {
            Shape::Alias(target) => inside.known(target),
            Shape::Struct(fields) if fields.are_public || sees_all => {
                Some(inside.literal(&spelled, fields))
            }
            Shape::Struct(_) => {
                let arguments: Vec<String> = definition
                    .new
                    .as_ref()
                    .filter(|_| !self.is_const)?
                    .iter()
                    .map(|it| inside.of(it))
                    .collect();
                Some(format!("{spelled}::new({})", arguments.join(", ")))
            }
            Shape::Enum(variants) => {
                let (variant, fields) =
                    variants.iter().min_by_key(|(_, fields)| fields.all.len())?;
                Some(inside.literal(&format!("{spelled}::{variant}"), fields))
            }
        }
    }

    fn literal(self, name: &str, fields: &Fields) -> String {
        let fields: String = fields
            .all
            .iter()
            .map(|(name, of_type)| format!("{name}: {}, ", self.of(of_type)))
            .collect();
        format!("({name} {{ {fields}}})")
    }
}

fn last(path: &str) -> &str {
    path.rsplit("::").next().unwrap_or(path).trim()
}

/// A type's path, and its arguments without the lifetimes.
fn split(text: &str) -> (&str, Vec<&str>) {
    let Some((path, rest)) = text.split_once('<') else { return (text, Vec::new()) };
    let mut arguments = list(rest.trim_end().strip_suffix('>').unwrap_or(rest), ',');
    arguments.retain(|it| !it.starts_with('\''));
    (path.trim_end_matches(':'), arguments)
}

/// The parts of `text` between separators that are outside all brackets.
fn list(text: &str, separator: char) -> Vec<&str> {
    let (mut depth, mut previous) = (0, ' ');
    let parts = text.split(|mark: char| {
        let closes = matches!(mark, ')' | ']') || (mark == '>' && previous != '-');
        depth += i32::from(matches!(mark, '(' | '[' | '<')) - i32::from(closes);
        previous = mark;
        mark == separator && depth == 0
    });
    parts.map(str::trim).filter(|it| !it.is_empty()).collect()
}
