"""Translates the PTX that nvcc makes of our kernels into C++ for machine.h: translate.py IN.ptx OUT.cpp

It knows only the instructions that the kernels use, and stops at any other.
"""

import re
import sys
from pathlib import Path

TYPES = {"f32": "float", "pred": "bool"} | {
    f"{letter}{bits}": f"std::{kind}{bits}_t"
    for letter, kind in (("s", "int"), ("u", "uint"), ("b", "uint"))
    for bits in (8, 16, 32, 64)
}
COMPARISONS = {"eq": "==", "ne": "!=", "lt": "<", "le": "<=", "gt": ">", "ge": ">="}
OPPOSITES = {"neu": "==", "ltu": ">=", "leu": ">", "gtu": "<=", "geu": "<"}  # so that NaN gives true
OPERATORS = {"add": "+", "sub": "-", "mul": "*", "mul.lo": "*", "div": "/", "div.rn": "/", "rem": "%"}
OPERATORS |= {"and": "&", "or": "|", "xor": "^"}
# By opcode, without its types.
EXPRESSIONS = {
    **{name: f"{{}} {sign} {{}}" for name, sign in OPERATORS.items()},
    **{f"setp.{name}": f"{{}} {sign} {{}}" for name, sign in COMPARISONS.items()},
    **{f"setp.{name}": f"!({{}} {sign} {{}})" for name, sign in OPPOSITES.items()},
    **dict.fromkeys(("mov", "cvt", "cvt.rn", "cvt.rzi", "cvta.to.global"), "{}"),
    **dict.fromkeys(("ex2.approx", "ex2.approx.ftz"), "std::exp2({})"),
    "abs": "std::abs({})",
    "add.rz": "toward_zero(double({}) + {})",
    "bfind.shiftamt": "leading_zeros({})",
    "brev": "reversed({})",
    "cvt.rni": "std::rint({})",
    "cvt.sat": "smaller(larger({}, 0.0F), 1.0F)",
    "fma.rm": "downward(double({}) * {} + {})",
    "fma.rn": "std::fma({}, {}, {})",
    "mad.lo": "{} * {} + {}",
    "max": "larger({}, {})",
    "min": "smaller({}, {})",
    "mul.wide": "std::int64_t({}) * {}",
    "neg": "-{}",
    "not": "inverted({})",
    "rcp.rn": "1 / {}",
    "selp": "selected({}, {}, {})",
    "shl": "shifted_left({}, {})",
    "shr": "shifted_right({}, {})",
    "sqrt.rn": "std::sqrt({})",
}
SPECIAL_REGISTERS = {"%tid.x": "thread.index", "%ctaid.x": "block.index", "%nctaid.x": "block.count"}


def reserve(sizes, size, alignment):
    """Appends an (offset, size) after the last, and returns its offset."""
    offset = -(-sum(sizes[-1]) // alignment) * alignment if sizes else 0
    sizes.append((offset, size))
    return offset


class Kernel:
    def __init__(self, signature, body):
        self.parameters, self.shared, self.symbols = [], [], {}
        self.registers, self.inner_names = {}, set()
        self.waits = 0
        for alignment, bits, name, count in re.findall(
            r"\.param (?:\.align (\d+) )?\.[a-z](\d+) (\w+)(?:\[(\d+)\])?", signature
        ):
            size = int(count or 1) * int(bits) // 8
            self.symbols[name] = reserve(self.parameters, size, int(alignment or size))
        self.statements = [self.statement(line.strip()) for line in body.splitlines()]

    def source(self, name):
        cases = "".join(f"case {n}: goto resume_{n};" for n in range(1, self.waits + 1))
        code = "\n".join(filter(None, [f"switch (thread.place) {{{cases}}}", *self.statements]))
        parameters = ",".join(f"{{{offset},{size}}}" for offset, size in self.parameters)
        shared_bytes = reserve(self.shared, 0, 1)
        return f"""{{"{name}", {{{{{parameters}}}, {shared_bytes}, {len(self.registers)},
[](Block& block, Thread& thread) {{
Word* __restrict r = thread.registers.data();
{code}
return State::kDone;}}}}}}"""

    def word(self, operand):
        if operand in SPECIAL_REGISTERS:
            return SPECIAL_REGISTERS[operand]
        if re.fullmatch(r"%(p|rs|r|rd|f)\d+", operand):
            return (
                f"r[{self.registers.setdefault((operand, operand in self.inner_names), len(self.registers))}]"
            )
        value = self.symbols[operand] if operand in self.symbols else int(re.sub("^0f", "0x", operand), 0)
        return f"{value % 2**64:#x}UL"

    def statement(self, line):
        if line == "}":
            self.inner_names.clear()
        elif inner := re.fullmatch(r"\.reg \.\w+\s+(%\w+);", line):
            self.inner_names.add(inner[1])
        elif shared := re.fullmatch(r"\.shared \.align (\d+) \.b8 (\w+)\[(\d+)\];", line):
            self.symbols[shared[2]] = reserve(self.shared, int(shared[3]), int(shared[1]))
        elif line.endswith(":"):
            return line.replace("$", "") + ";"
        elif guarded := re.fullmatch(r"@(!?)(%\w+)\s+(.*)", line):
            return f"if ({guarded[1]}{self.word(guarded[2])}) {{{self.instruction(guarded[3])}}}"
        elif line and line[0] not in ".{":
            return self.instruction(line)
        return None

    def instruction(self, line):
        opcode, *operands = re.split(r"[\s,{}]+", line.rstrip("; }"))
        types = [part for part in opcode.split(".") if part in TYPES]
        name = ".".join(part for part in opcode.split(".") if part not in TYPES)
        if name == "ret":
            return "return State::kDone;"
        if name in ("bra", "bra.uni"):
            return f"goto {operands[0].replace('$', '')};"
        if access := re.fullmatch(r"(ld|st)\.(param|shared|global)(\.nc)?(\.v\d)?", name):
            return self.access(access[1] == "ld", access[2], TYPES[types[0]], operands)
        if name == "bar.sync":
            return self.wait("kAtBarrier", "0")
        if name == "bar.red.or":
            return self.wait("kAtBarrier", self.word(operands[2]), operands[0])
        if name == "shfl.sync.bfly":
            flip, bounds, mask = map(self.word, operands[2:])
            lanes = f"thread.source = butterfly(thread.index % 32, {flip}, {bounds}); thread.mask = {mask};"
            return lanes + self.wait("kAtShuffle", self.word(operands[1]), operands[0].split("|")[0])
        if name not in EXPRESSIONS or EXPRESSIONS[name].count("{}") != len(operands) - 1:
            sys.exit(f"{__file__} does not know this instruction; add it: {line}")
        result = "pred" if name.startswith("setp") else "b64" if name == "mul.wide" else types[0]
        sources = [f"as<{TYPES[types[-1]]}>({self.word(operand)})" for operand in operands[1:]]
        if name in ("shl", "shr"):
            sources[1] = f"as<std::uint32_t>({self.word(operands[2])})"
        if name == "selp":
            sources[2] = f"as<bool>({self.word(operands[3])})"
        return f"{self.word(operands[0])} = word<{TYPES[result]}>({EXPRESSIONS[name].format(*sources)});"

    def access(self, loads, space, kind, operands):
        address, *values = [operands[-1], *operands[:-1]] if loads else operands
        base, _, offset = address.strip("[]").partition("+")
        place = f"{self.word(base)} + {self.word(offset or '0')}"
        moves = [
            f"{self.word(value)} = word<{kind}>(p[{i}]);"
            if loads
            else f"p[{i}] = as<{kind}>({self.word(value)});"
            for i, value in enumerate(values)
        ]
        return f"{{auto* p = at<{kind}, {len(values)}>(block.{space}_bytes, {place}); {''.join(moves)}}}"

    def wait(self, state, offered, result=None):
        self.waits += 1
        leave = f"thread.offered = {offered}; thread.place = {self.waits}; return State::{state};"
        return f"{leave} resume_{self.waits}:;" + (
            f"{self.word(result)} = thread.received;" if result else ""
        )


def translate(ptx):
    entries = re.findall(r"\.entry (\w+)\((.*?)\)(.*?)\n\}\n", re.sub(r"//.*", "", ptx), re.DOTALL)
    kernels = ",\n".join(Kernel(signature, body).source(name) for name, signature, body in entries)
    return f"""#include "instructions.h"
namespace emulator {{
const std::map<std::string, Kernel>& kernels() {{
static const std::map<std::string, Kernel> all{{\n{kernels}}};
return all;
}}}}
"""


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(translate(Path(sys.argv[1]).read_text()))
