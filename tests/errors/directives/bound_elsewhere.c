#pragma acc routine seq bind("on_device")
int on_host(int x);

#pragma acc routine seq
int caller(int x) { return on_host(x); } /* ERROR: calls a routine that has 'bind' */
