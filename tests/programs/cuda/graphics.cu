// Calls a function that is refused.
int main() { return cudaGraphicsUnregisterResource(nullptr); }
