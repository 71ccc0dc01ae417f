package acme.pools.http;

import acme.pools.Counter;
import java.io.IOException;
import java.util.Collections;
import lab.Beans;
import lab.Lab;
import org.apache.http.HttpHost;
import org.apache.http.client.methods.CloseableHttpResponse;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.conn.routing.HttpRoute;
import org.apache.http.conn.util.PublicSuffixMatcher;
import org.apache.http.conn.util.PublicSuffixMatcherLoader;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.impl.conn.PoolingHttpClientConnectionManager;
import org.apache.http.util.EntityUtils;

/** Apache HttpClient 4, which waits without a limit unless told otherwise. */
public final class HttpClient4 extends Route<CloseableHttpResponse> {
    static {
        Suffixes.preset(PublicSuffixMatcherLoader.class, new PublicSuffixMatcher(Collections.emptyList(), null));
    }

    private final PoolingHttpClientConnectionManager manager;
    private final CloseableHttpClient client;

    public HttpClient4(String name) {
        this(name, "web", new PoolingHttpClientConnectionManager());
        manager.setMaxTotal(ROOMY_TOTAL);
        manager.setDefaultMaxPerRoute(CAPACITY);
    }

    private HttpClient4(String name, String server, PoolingHttpClientConnectionManager manager) {
        super(name, server);
        this.manager = manager;
        client = Beans.put(name + "-client", HttpClients.custom().setConnectionManager(manager).build());
        HttpRoute route = new HttpRoute(new HttpHost(Lab.HOST, port));
        Counter idle = () -> manager.getStats(route).getAvailable();
        track(endpoint(server), CAPACITY, idle, () -> manager.getStats(route).getLeased())
                .waitersCountedBy(() -> manager.getStats(route).getPending());
    }

    @Override
    public HttpClient4 sibling() {
        manager.setMaxTotal(TIGHT_TOTAL);
        return new HttpClient4(name + "-partner", "partner", manager);
    }

    @Override
    int total() {
        return manager.getMaxTotal();
    }

    @Override
    CloseableHttpResponse get(String uri) throws IOException {
        HttpGet request = new HttpGet(uri);
        request.setHeader("Authorization", AUTHORIZATION);
        return client.execute(request);
    }

    @Override
    protected void giveBack(CloseableHttpResponse response) throws IOException {
        EntityUtils.consume(response.getEntity());
        response.close();
    }
}
