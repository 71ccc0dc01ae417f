package acme.cache;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;

final class Tls {
    private Tls() {}

    /** Makes this the only certificate that the JVM trusts. */
    static void trust(String base64) throws GeneralSecurityException, IOException {
        ByteArrayInputStream encoded = new ByteArrayInputStream(Base64.getDecoder().decode(base64));
        KeyStore trusted = KeyStore.getInstance("JKS");
        trusted.load(null, null);
        trusted.setCertificateEntry("redis", CertificateFactory.getInstance("X.509").generateCertificate(encoded));
        TrustManagerFactory managers = TrustManagerFactory.getInstance("PKIX");
        managers.init(trusted);
        SSLContext context = SSLContext.getInstance("TLS");
        context.init(null, managers.getTrustManagers(), null);
        SSLContext.setDefault(context);
    }
}
