from typing import Any

from vllm.platforms.cuda import CudaPlatform


class AnywarpPlatform(CudaPlatform):  # type: ignore[misc]
    @classmethod
    def apply_config_platform_defaults(cls, vllm_config: Any) -> None:
        from vllm.v1.attention.backends.registry import AttentionBackendEnum

        super().apply_config_platform_defaults(vllm_config)
        operations = vllm_config.compilation_config.custom_ops
        if not {"all", "none"} & set(operations):
            operations.append("none")
        if vllm_config.attention_config.backend is None:
            vllm_config.attention_config.backend = AttentionBackendEnum.TRITON_ATTN
