"""Writes a PyTorch model as an operator graph for `loadline plan`.

    python examples/export_torch.py MODEL_FOLDER graph.json --batch 1 --tokens 128,2048

takes the config.json of a transformers language model. For any other module, import `operator_graph`.
Only shapes are traced, so a model on the meta device needs neither weights nor memory.
"""

import argparse
import json
from pathlib import Path
from typing import Any

import torch
import transformers

Node = dict[str, Any]

KINDS = {"USER_INPUT": "input", "PARAMETER": "weight", "BUFFER": "derived", "CONSTANT_TENSOR": "derived"}


def size_of(value: object) -> int:
    """The bytes of a tensor. A scalar has none, and a tuple's are those of its results."""
    return int(value.numel() * value.element_size()) if isinstance(value, torch.Tensor) else 0


def has_same_layout(a: object, b: object) -> bool:
    if not isinstance(a, torch.Tensor) or not isinstance(b, torch.Tensor):
        return False
    alike = (a.shape, a.stride()) == (b.shape, b.stride()) or (a.is_contiguous() and b.is_contiguous())
    return bool(alike and a.dtype == b.dtype and a.numel() == b.numel())


def is_view(node: torch.fx.Node) -> bool:
    return bool(getattr(node.target, "is_view", False) or node.target is torch.ops.aten._unsafe_view.default)


def describe(node: torch.fx.Node, outputs: set[str]) -> Node:
    value, sources = node.meta.get("val"), node.all_input_nodes
    entry: Node = {"name": node.name, "inputs": [source.name for source in sources]}
    if node.name in outputs:
        entry["keep"] = True
    is_element = getattr(node.target, "__name__", "") == "getitem"
    if is_view(sources[0] if is_element else node):
        kind = "reshape" if has_same_layout(value, sources[0].meta.get("val")) else "view"
        return entry | {"kind": kind, "inputs": [sources[0].name]}
    if is_element:
        return entry | {"kind": "result", "bytes": size_of(value)}
    if torch.Tag.pointwise in getattr(node.target, "tags", ()):
        entry["overwrites"] = [s.name for s in sources if has_same_layout(value, s.meta.get("val"))]
        entry["inputs"] = [name for name in entry["inputs"] if name not in entry["overwrites"]]
    family = getattr(node.target, "overloadpacket", node.target).__name__
    return entry | {"family": family, "bytes": size_of(value)}


def placeholders(program: torch.export.ExportedProgram, mutated: set[str]) -> list[Node]:
    """A tied weight is one tensor, and its other names are reshapes of it."""
    values = {node.name: node.meta.get("val") for node in program.graph.nodes}
    first_names: dict[int, str] = {}
    nodes: list[Node] = []
    for spec in program.graph_signature.input_specs:
        name, tensor = spec.arg.name, program.state_dict.get(spec.target)
        first = name if tensor is None else first_names.setdefault(id(tensor), name)
        kind = "state" if spec.target in mutated else KINDS[spec.kind.name]
        own = {"name": name, "kind": kind, "bytes": size_of(values[name])}
        nodes.append(own if first == name else {"name": name, "kind": "reshape", "inputs": [first]})
    return nodes


def trace(module: torch.nn.Module, arguments: tuple[Any, ...]) -> list[Node]:
    with torch.no_grad():
        program = torch.export.export(module, arguments).run_decompositions({})
    signature = program.graph_signature
    names = {spec.target or spec.arg.name: spec.arg.name for spec in signature.input_specs}
    writes = [(s.arg.name, s.target) for s in signature.output_specs if s.kind.name.endswith("MUTATION")]
    nodes = placeholders(program, {target for _, target in writes})
    for node in program.graph.nodes:
        if node.op == "call_function" and node.users:
            nodes.append(describe(node, set(signature.user_outputs)))
    # Export turns each mutation into a new tensor, which is copied back at the end.
    for source, target in writes:
        copy = {"name": f"{target} (write)", "family": "copy_", "bytes": 0}
        nodes.append(copy | {"inputs": [source], "updates": [names[target]]})
    return nodes


def operator_graph(module: torch.nn.Module, runs: dict[str, tuple[Any, ...]]) -> Node:
    """`runs` gives example arguments for each run. They may differ in their sizes alone."""
    traces = {label: trace(module, arguments) for label, arguments in runs.items()}
    shapes = [[node | {"bytes": 0} for node in nodes] for nodes in traces.values()]
    if any(shape != shapes[0] for shape in shapes):
        raise ValueError("the runs trace to different graphs; write a file for each")
    nodes = next(iter(traces.values()))
    for index, node in enumerate(nodes):
        if "bytes" in node:
            node["bytes"] = {label: traced[index]["bytes"] for label, traced in traces.items()}
    return {"name": type(module).__name__, "nodes": nodes}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model", help="a folder with a config.json")
    parser.add_argument("out", type=Path)
    parser.add_argument("--batch", type=int, default=1)
    parser.add_argument("--tokens", default="512", help="a comma list, with a run for each")
    flags = parser.parse_args()
    config = transformers.AutoConfig.from_pretrained(flags.model, use_cache=False)
    with torch.device("meta"):
        model = transformers.AutoModelForCausalLM.from_config(config).eval()
        lengths = [int(tokens) for tokens in flags.tokens.split(",")]
        runs = {f"{n}-token": (torch.zeros(flags.batch, n, dtype=torch.long),) for n in lengths}
    graph = operator_graph(model, runs)
    flags.out.write_text(json.dumps(graph).replace('{"name"', '\n{"name"').lstrip() + "\n")
    print(f"Wrote {len(graph['nodes'])} nodes to {flags.out}.")


if __name__ == "__main__":
    main()
