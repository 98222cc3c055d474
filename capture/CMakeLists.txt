stitchjit_layer(capture
  SOURCES autodiff.cc context.cc cuts.cc derivatives.cc handle.cc host_access.cc node.cc
          optimizers.cc plan_cache.cc record.cc settings.cc strided.cc sync.cc trace.cc
          ops/axes.cc ops/creation.cc ops/elementwise.cc ops/indexing.cc ops/nn.cc ops/random.cc
          ops/reductions.cc ops/views.cc
  USES stitchjit_devices)
