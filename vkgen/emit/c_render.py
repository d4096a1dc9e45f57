"""Runs the templates in `c_templates/`."""

import functools
from pathlib import Path

import jinja2

from vkgen.emit.bytecode import Bytecode
from vkgen.emit.c_family import binding_row, c_step, default_bits, format_and_size
from vkgen.emit.c_names import c_string, feature_enumerator, with_prefix
from vkgen.emit.programs import stage_bits
from vkgen.project.settings import STAGES, Settings, api_version
from vkgen.render.banner import MARK, comment_text
from vkgen.spec.dtypes import DTYPES, TERMS
from vkgen.spirv.formats import PROPERTIES, SUBGROUP_OPERATIONS
from vkgen.spirv.layout import SCALARS
from vkgen.spirv.requirements import all_features, core_version
from vkgen.spirv.varyings import vectors

FIRST_LINE = f"// {MARK}. Do not edit.\n"
_TEMPLATES = Path(__file__).parent / "c_templates"


def render_text(settings: Settings, template: str, **variables: object) -> str:
    return _environment(settings.prefix).get_template(template).render(variables, is_packed=settings.is_packed)


def render_file(settings: Settings, template: str, **variables: object) -> bytes:
    return (FIRST_LINE + render_text(settings, template, **variables)).encode()


def render_macro(settings: Settings, name: str, *arguments: object) -> str:
    """One of those in `layouts.j2`."""
    return str(getattr(_environment(settings.prefix).get_template("layouts").module, name)(*arguments))


def template_source(template: str, prefix: str) -> str:
    return with_prefix((_TEMPLATES / f"{template}.j2").read_text("utf-8"), prefix)


@functools.cache
def _environment(prefix: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(lambda name: template_source(name, prefix)),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        optimized=False,
        bytecode_cache=Bytecode(prefix),
    )
    environment.filters |= {
        "string": c_string,
        "comment": comment_text,
        "feature": feature_enumerator,
        "core_version": core_version,
        "api_version": lambda version: f"0x{api_version(version):x}" if version else "0",
        "subgroup_bits": lambda names: f"0x{sum(SUBGROUP_OPERATIONS[name] for name in names):x}",
        "property_bits": lambda names: f"0x{sum(PROPERTIES[name] for name in names):x}",
        "stage_bits": lambda stages: f"0x{stage_bits(stages):x}",
        "binding_row": lambda binding: binding_row(binding, prefix),
        "step": lambda step: c_step(step, prefix),
        "vectors": lambda varyings: list(vectors(varyings or ())),
        "format_and_size": format_and_size,
        "default_bits": lambda constant: f"0x{default_bits(constant):x}",
    }
    environment.globals |= {
        "terms": TERMS,
        "dtypes": DTYPES,
        "all_features": all_features(),
        "properties": PROPERTIES,
        "scalars": SCALARS,
        "stages": STAGES,
    }
    return environment
