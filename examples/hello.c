/* tanh(5x): two eager calls, one kernel. */
#include <stdio.h>
#include <stitchjit/stitchjit.h>

int main(void) {
  const float in[] = {0.0f, 0.1f, 0.2f, 0.3f};
  const int64_t shape[] = {2, 2};
  float out[4];

  sj_context* context;
  sj_error* error = sj_context_create(NULL, &context);
  sj_scope* s = sj_scope_create(context);
  sj_tensor* x =
      sj_tensor_from_host(s, sj_context_default_device(context), SJ_FLOAT32, shape, 2, in);
  sj_tensor* y = sj_tanh(s, sj_multiply(s, x, sj_scalar_f64(s, 5.0)));
  if (!error) error = sj_tensor_read(y, out, sizeof out); /* The sync point. */
  sj_scope_destroy(s);
  sj_context_release(context);

  if (error) {
    fprintf(stderr, "%s\n", sj_error_message(error));
    sj_error_release(error);
    return 1;
  }
  printf("%.3f %.3f %.3f %.3f\n", out[0], out[1], out[2], out[3]);
  return 0;
}
