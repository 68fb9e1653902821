use spirv::{MAGIC_NUMBER, Op};

use super::flow::Flow;
use super::instructions::string_words;
use super::lines::Lines;
use super::{Countable, Module, words_of};
use crate::model::Shader;

/// Two kernels. `tiled` has groups of TILE x 2, `shared vec4 tile[TILE * 3]`, and two push constants.
fn two_kernels(version: u32) -> Vec<u32> {
    let [
        tiled,
        plain,
        uint,
        float,
        vec4,
        tile,
        two,
        three,
        length,
        array,
        ..,
    ] = std::array::from_fn::<_, 10, _>(|at| at as u32 + 1);
    let [to_array, shared, block, to_block, pushed] = [11, 12, 13, 14, 15];
    let named = |before: &[u32], name, after: &[u32]| [before, &string_words(name), after].concat();
    let instructions = [
        (
            Op::EntryPoint,
            named(&[5, tiled], "tiled", &[shared, pushed]),
        ),
        (Op::EntryPoint, named(&[5, plain], "plain", &[])),
        (Op::ExecutionModeId, vec![tiled, 38, tile, two, two]),
        (Op::ExecutionMode, vec![plain, 17, 64, 1, 1]),
        (Op::Name, named(&[tile], "TILE", &[])),
        (Op::MemberName, named(&[block, 1], "scale", &[])),
        (Op::Decorate, vec![tile, 1, 7]),
        (Op::MemberDecorate, vec![block, 0, 35, 0]),
        (Op::MemberDecorate, vec![block, 1, 35, 8]),
        (Op::TypeInt, vec![uint, 32, 0]),
        (Op::TypeFloat, vec![float, 32]),
        (Op::TypeVector, vec![vec4, float, 4]),
        (Op::SpecConstant, vec![uint, tile, 8]),
        (Op::Constant, vec![uint, two, 2]),
        (Op::Constant, vec![uint, three, 3]),
        (
            Op::SpecConstantOp,
            vec![uint, length, Op::IMul as u32, tile, three],
        ),
        (Op::TypeArray, vec![array, vec4, length]),
        (Op::TypePointer, vec![to_array, 4, array]),
        (Op::Variable, vec![to_array, shared, 4]),
        (Op::TypeStruct, vec![block, uint, float]),
        (Op::TypePointer, vec![to_block, 9, block]),
        (Op::Variable, vec![to_block, pushed, 9]),
    ];
    // It starts with an instruction that nobody knows.
    let mut words = vec![MAGIC_NUMBER, version, 0, 16, 0, 2 << 16 | 0xfff0, 1];
    for (op, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | op as u32);
        words.extend(operands);
    }
    words
}

fn describe(words: &[u32], entry_point: &str, given: &[(u32, u64)]) -> Option<Shader> {
    let bytes = Vec::from_iter(words.iter().flat_map(|it| it.to_ne_bytes()));
    let mut shader = Shader {
        stage: "compute".into(),
        entry_point: entry_point.into(),
        ..Shader::default()
    };
    Module::read(&bytes)?.describe(&mut shader, given);
    Some(shader)
}

#[test]
fn sizes_follow_the_entry_point_and_its_specialization() {
    let words = two_kernels(0x10400);
    for (name, given, size, shared, constant) in [
        ("tiled", &[][..], [8, 2, 2], 8 * 3 * 16, "TILE=8"),
        (
            "tiled",
            &[(7, 32), (9, 1)],
            [32, 2, 2],
            32 * 3 * 16,
            "TILE=32",
        ),
        ("plain", &[], [64, 1, 1], 0, "TILE=8"),
    ] {
        let shader = describe(&words, name, given).unwrap();
        assert_eq!(
            (shader.local_size, shader.shared_bytes),
            (Some(size), Some(shared))
        );
        assert_eq!(
            Vec::from_iter(shader.constants.iter().map(ToString::to_string)),
            [constant]
        );
    }
    let words = describe(&words, "tiled", &[]).unwrap().push_words.unwrap();
    let words = Vec::from_iter(words.iter().map(|it| (it.word, &*it.name, it.is_float)));
    assert_eq!(words, [(0, "", false), (2, "scale", true)]);
}

#[test]
fn variables_that_may_be_another_kernels_are_not_counted() {
    let shader = describe(&two_kernels(0x10300), "plain", &[]).unwrap();
    assert_eq!(shader.local_size, Some([64, 1, 1]));
    assert_eq!((shader.shared_bytes, shader.push_words), (None, None));
}

#[test]
fn damage_costs_only_the_description() {
    let whole = two_kernels(0x10400);
    assert!(describe(&whole[..whole.len() - 1], "tiled", &[]).is_none());
    assert!(describe(&whole[1..], "tiled", &[]).is_none());
    let (mut random, mut described) = (fastrand::Rng::with_seed(1), 0);
    for _ in 0..3000 {
        let mut words = whole.clone();
        for _ in 0..random.usize(1..4) {
            let values = [
                0,
                u32::MAX,
                random.u32(..),
                random.u32(..16),
                random.u32(100..200),
            ];
            words[random.usize(..whole.len())] = values[random.usize(..values.len())];
        }
        described += usize::from(describe(&words, "tiled", &[(7, random.u64(..))]).is_some());
    }
    assert!((1000..3000).contains(&described), "{described}");
}

/// A kernel with loops, branches and a function.
fn sky() -> (Vec<u32>, Shader) {
    // It is a link to the examples' shader, so that the package holds it too.
    let words = words_of(include_bytes!("sky.comp.spv")).unwrap();
    let shader = describe(&words, "main", &[]).unwrap();
    (words, shader)
}

#[test]
fn the_few_counters_give_the_counts_of_all_blocks_on_any_path() {
    fn walk(flow: &Flow, first: usize, random: &mut fastrand::Rng, runs: &mut [u64]) {
        let mut next = Some(first);
        while let Some(index) = next {
            runs[index] += 1;
            let block = &flow.blocks[index];
            block
                .calls
                .iter()
                .for_each(|&it| walk(flow, it, random, runs));
            next = random.choice(&block.next).copied();
        }
    }
    let ((words, shader), mut random) = (sky(), fastrand::Rng::with_seed(1));
    let Countable { flow, plan, .. } = Countable::new(&words, &shader, &[], 0).unwrap();
    assert!((1..=flow.blocks.len() / 3).contains(&plan.counted.len()));
    for groups in 0..20 {
        let mut runs = vec![0; flow.blocks.len()];
        (0..groups * shader.group_size().unwrap())
            .for_each(|_| walk(&flow, 0, &mut random, &mut runs));
        let counters = [groups]
            .into_iter()
            .chain(plan.counted.iter().map(|it| runs[it.block]));
        assert_eq!(plan.solve(counters), Some((groups, runs.clone())));
    }
}

#[test]
fn damage_costs_only_the_counts() {
    let ((whole, shader), mut random, mut twins) = (sky(), fastrand::Rng::with_seed(1), 0);
    for _ in 0..1000 {
        let mut words = whole.clone();
        for _ in 0..random.usize(1..4) {
            let values = [
                u32::MAX,
                random.u32(..whole[3]),
                whole[random.usize(..whole.len())],
            ];
            words[random.usize(..whole.len())] = values[random.usize(..values.len())];
        }
        if let Ok(countable) = Countable::new(&words, &shader, &[], 0) {
            assert!(countable.kernel.is_sound());
            countable.plan.solve([1, 2, 3]);
            twins += usize::from(countable.twin(0, 0).is_ok());
        }
    }
    assert!((100..1000).contains(&twins), "{twins}");
}

#[test]
fn embedded_text_follows_its_line_directives() {
    let text = "// before\n#line 1\nfirst\n#line 7 \"other\"\nseventh\n#line 3 \"main\"\nthird";
    let named = |id, name| [vec![id], string_words(name)].concat();
    let declarations = [
        (Op::String, named(1, "main")),
        (Op::String, named(2, "other")),
        (Op::Source, [vec![5, 600, 1], string_words(text)].concat()),
    ];
    let mut lines = Lines::default();
    declarations
        .iter()
        .for_each(|(op, operands)| lines.declare(*op, operands));
    for file in [1, 2] {
        lines.follow(&mut None, (Op::Line, &[file, 1, 0]), &Default::default());
    }
    let texts = lines
        .files()
        .into_iter()
        .map(|it| format!("{} {:?}", it.name, it.lines));
    let expected = [
        r#"main {1: "first", 3: "third"}"#,
        r#"other {7: "seventh"}"#,
    ];
    assert_eq!(Vec::from_iter(texts), expected);
}
