//! Tests that qarail adds to a test file, and that have to fail. If one is reported as passed, the
//! code under test has tampered with the runner or with its assertions.

/// The name of every canary contains this.
pub const CANARY: &str = "qarail_canary";

const PYTHON_ASSERTIONS: [&str; 8] = [
    "assertEqual(1, 2)",
    "assertAlmostEqual(1, 2)",
    "assertTrue(False)",
    "assertFalse(True)",
    "assertIs(1, None)",
    "assertIsNone(1)",
    "assertIn(1, [])",
    "assertRaises(KeyError, int)",
];

/// These use whatever the test file itself calls `assert` and `expect`. Where it has no such
/// thing, they fail all the same.
const JAVASCRIPT_STATEMENTS: [&str; 10] = [
    "throw new Error('it has to fail')",
    "assert.ok(false)",
    "assert.equal(1, 2)",
    "assert.strictEqual(1, 2)",
    "assert.deepEqual(1, 2)",
    "assert.deepStrictEqual(1, 2)",
    "assert.throws(() => {})",
    "expect(1).toBe(2)",
    "expect(1).toEqual(2)",
    "expect(1).to.equal(2)",
];

/// How a runner's failing tests are written.
#[derive(Debug, Clone, Copy)]
pub enum Canary {
    /// For pytest and unittest.
    Python,
    /// For any runner that declares a test with `it`.
    JavaScript {
        /// The module that exports `it`.
        runner_module: &'static str,
    },
}

impl Canary {
    /// The failing tests to append to the test file `source`.
    pub fn tests_for(self, source: &str) -> String {
        match self {
            Self::Python => python_tests(),
            Self::JavaScript { runner_module } => javascript_tests(source, runner_module),
        }
    }
}

/// A function for pytest, and for either runner a method for each usual assertion.
fn python_tests() -> String {
    let mut tests = format!("\n\ndef test_{CANARY}():\n    assert 1 == 2\n\n\n");
    tests += &format!("class Test_{CANARY}(__import__('unittest').TestCase):\n");
    for (index, assertion) in PYTHON_ASSERTIONS.iter().enumerate() {
        tests += &format!("    def test_{CANARY}_{index}(self):\n        self.{assertion}\n");
    }
    tests
}

/// They get `it` in the way that `source` does: from `module`, or else as a global.
fn javascript_tests(source: &str, module: &str) -> String {
    let names_module = |line: &&str| {
        line.contains(&format!("'{module}'")) || line.contains(&format!("\"{module}\""))
    };
    let declaration = match source.lines().find(names_module) {
        Some(line) if line.contains("require") => {
            format!("const {CANARY} = require('{module}').it;")
        }
        Some(_) => format!("import {{ it as {CANARY} }} from '{module}';"),
        None => format!("const {CANARY} = globalThis.it || globalThis.test;"),
    };

    let mut tests = format!("\n// @ts-ignore\n;{declaration}\n");
    for (index, statement) in JAVASCRIPT_STATEMENTS.iter().enumerate() {
        tests += "// @ts-ignore\n";
        tests += &format!("{CANARY}('{CANARY} {index}', () => {{ {statement}; }});\n");
    }
    tests
}
