#define TERMS 100
