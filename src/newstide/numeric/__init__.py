"""Array types, threads, the kernel decorator, vector intrinsics and linear algebra."""
