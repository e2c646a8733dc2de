"""Flux's kinds."""

from bot.playbook import FLUX_SOURCE_KINDS, HELM_RELEASE, KUSTOMIZATION, FluxObject, define

__all__ = ["FLUX_KINDS", "HELM_CHART", "HELM_RELEASE", "KUSTOMIZATION", "SOURCES", "FluxObject"]

SOURCES = "source.toolkit.fluxcd.io"
HELM_CHART = define(f"{SOURCES}/v1", "HelmChart", FluxObject, add_on=True)
FLUX_KINDS = (KUSTOMIZATION, HELM_RELEASE, HELM_CHART, *FLUX_SOURCE_KINDS)
