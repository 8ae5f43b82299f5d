// Stands for a ROCr that lacks most of what anywarp calls.
__attribute__((visibility("default"))) int hsa_init(void) { return 0; }
