package acme.pools.http;

import acme.pools.Counter;
import java.io.IOException;
import java.util.Collections;
import lab.Beans;
import lab.Lab;
import org.apache.hc.client5.http.HttpRoute;
import org.apache.hc.client5.http.classic.methods.HttpGet;
import org.apache.hc.client5.http.config.RequestConfig;
import org.apache.hc.client5.http.impl.classic.CloseableHttpClient;
import org.apache.hc.client5.http.impl.classic.CloseableHttpResponse;
import org.apache.hc.client5.http.impl.classic.HttpClients;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManager;
import org.apache.hc.client5.http.impl.io.PoolingHttpClientConnectionManagerBuilder;
import org.apache.hc.client5.http.psl.PublicSuffixMatcher;
import org.apache.hc.client5.http.psl.PublicSuffixMatcherLoader;
import org.apache.hc.core5.http.HttpHost;
import org.apache.hc.core5.http.io.entity.EntityUtils;
import org.apache.hc.core5.pool.PoolConcurrencyPolicy;
import org.apache.hc.core5.util.Timeout;

/** Apache HttpClient 5 with its default, strict pool. Its waits always have a limit. */
public class HttpClient5 extends Route<CloseableHttpResponse> {
    static {
        Suffixes.preset(PublicSuffixMatcherLoader.class, new PublicSuffixMatcher(Collections.emptyList(), null));
    }

    private final PoolingHttpClientConnectionManager manager;
    private final CloseableHttpClient client;

    public HttpClient5(String name) {
        this(name, PoolConcurrencyPolicy.STRICT);
    }

    HttpClient5(String name, PoolConcurrencyPolicy policy) {
        this(name, "web", PoolingHttpClientConnectionManagerBuilder.create().setPoolConcurrencyPolicy(policy).build());
        manager.setMaxTotal(ROOMY_TOTAL);
        manager.setDefaultMaxPerRoute(CAPACITY);
    }

    @SuppressWarnings("this-escape") // Its subclasses add no state.
    private HttpClient5(String name, String server, PoolingHttpClientConnectionManager manager) {
        super(name, server);
        this.manager = manager;
        client = Beans.put(name + "-client", HttpClients.custom().setConnectionManager(manager).build());
        HttpRoute route = new HttpRoute(new HttpHost(Lab.HOST, port));
        Counter idle = () -> manager.getStats(route).getAvailable();
        track(endpoint(server), CAPACITY, idle, () -> manager.getStats(route).getLeased())
                .waitersCountedBy(() -> manager.getStats(route).getPending());
    }

    @Override
    public HttpClient5 sibling() {
        manager.setMaxTotal(TIGHT_TOTAL);
        return new HttpClient5(name + "-partner", "partner", manager);
    }

    @Override
    int total() {
        return manager.getMaxTotal();
    }

    @Override
    public boolean waitsForever() {
        return false;
    }

    @Override
    @SuppressWarnings("deprecation") // It was deprecated for being easy to leak with.
    CloseableHttpResponse get(String uri) throws IOException {
        HttpGet request = new HttpGet(uri);
        request.setHeader("Authorization", AUTHORIZATION);
        Timeout limit = Timeout.ofMilliseconds(HOUR_MILLIS);
        request.setConfig(RequestConfig.custom().setConnectionRequestTimeout(limit).setResponseTimeout(limit).build());
        return client.execute(request);
    }

    @Override
    protected void giveBack(CloseableHttpResponse response) throws IOException {
        EntityUtils.consume(response.getEntity());
        response.close();
    }
}
