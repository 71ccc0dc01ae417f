package acme.pools.http;

import org.apache.hc.core5.pool.PoolConcurrencyPolicy;

/** Apache HttpClient 5 with the pool that has a segment for each route and no lock, which came in 5.6. */
public final class SegmentedHttpClient5 extends HttpClient5 {
    public SegmentedHttpClient5(String name) {
        super(name, PoolConcurrencyPolicy.valueOf("OFFLOCK"));
    }
}
