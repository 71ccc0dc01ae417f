package acme.generated;

import java.io.IOException;
import lab.Lab;
import org.apache.http.HttpResponse;
import org.apache.http.client.config.RequestConfig;
import org.apache.http.client.methods.HttpGet;
import org.apache.http.impl.client.CloseableHttpClient;
import org.apache.http.impl.client.HttpClients;
import org.apache.http.util.EntityUtils;

/** Apache HttpClient 4. A response keeps its connection until its body has been read. */
final class HttpLender implements Lender {
    private final CloseableHttpClient client;

    HttpLender(int capacity, int waitMillis) {
        client = HttpClients.custom()
                .setMaxConnPerRoute(capacity)
                .setDefaultRequestConfig(RequestConfig.custom().setConnectionRequestTimeout(waitMillis).build())
                .build();
    }

    @Override
    public Object borrow() throws IOException {
        return client.execute(new HttpGet("http://" + Lab.HOST + ":" + Lab.number("web.port") + "/" + Lab.PASSWORD));
    }

    @Override
    public void giveBack(Object connection) throws IOException {
        EntityUtils.consume(((HttpResponse) connection).getEntity());
    }
}
