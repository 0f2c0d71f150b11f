AOTRITON_SUPPORTED_GPUS: tuple[str, ...] = (
    'gfx90a_mod0',
    'gfx942_mod0',
    # 'gfx950_mod0',
    'gfx1151_mod0',
)
